// Starts crates/worker. The page runs this with `new Worker("worker.js", {type: "module"})`.

/** A bundler renames files, and this worker's name then says where each is. @param {string} name */
const locate = (name) => new URL(JSON.parse(self.name || "{}")[name] ?? name, import.meta.url);

/**
 * Fetches a wasm file and its bindings side by side.
 * @param {string} name
 * @param {number} [failures] Makes a new URL, since the browser remembers a failed import.
 * @returns {Promise<any>} The exports.
 */
async function load(name, failures) {
  const script = locate(`${name}.js`);
  if (failures) script.searchParams.set("try", `${failures}`);
  const [exports, wasm] = await Promise.all([import(/* @vite-ignore */ script.href), fetch(locate(`${name}_bg.wasm`))]);
  if (!wasm.ok) throw new Error(`${wasm.url} answered ${wasm.status}`);
  await exports.default({ module_or_path: wasm });
  return exports;
}

/** @type {string | undefined} */
let relay;

/** For crates/worker/src/script.rs. From another origin it starts as this worker did, in js/embed/browser.js. */
function startSandbox() {
  if (!location.origin) throw new Error("JavaScript tools don't run in Node: pass the function in `tools` instead");
  const { href, origin } = locate("sandbox.js");
  // It gets one message, and no other until it has answered.
  const script = `onmessage = ({ data }) => {
    onmessage = null;
    import(${JSON.stringify(href)}).then(() => dispatchEvent(new MessageEvent("message", { data })), reportError);
  }`;
  const url = origin === location.origin ? href : (relay ??= URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  return new Worker(url, { type: "module", name: self.name });
}
Object.assign(self, { startSandbox });

// The page gets one `error` event, the first: a panic's message comes before the trap that follows it.
let failed = false;
addEventListener("error", (event) => {
  if (failed) event.preventDefault();
  failed = true;
  close();
});
addEventListener("unhandledrejection", ({ reason }) => {
  if (reason instanceof WebAssembly.RuntimeError) reportError(reason);
});

/** @typedef {{send(command: string): void, import(file: Uint8Array): void}} Host */

/** @type {string | undefined} */
let setup;
// `worker.js?evaluate` and `worker.js?health` run that export of the full build in place of a conversation.
const job = /\?(evaluate|health)$/.exec(import.meta.url)?.[1];
const lean = job ? load("worker-full").then((full) => ({ start: full[job] })) : load("worker-lean");
lean.catch(reportError);

/**
 * Commands that come while a wasm file loads wait on this promise, which keeps their order.
 * @type {Promise<Host>}
 */
let host;

/** @param {string[]} commands What the full build has to do first, to take the lean one's place. */
function handOver(commands) {
  host = load("worker-full").then(({ start }) => {
    const full = start(setup, load);
    for (const command of commands) full.send(command);
    return full;
  });
  host.catch(reportError);
}

addEventListener("message", (/** @type {MessageEvent} */ { data }) => {
  if (setup === undefined) host = lean.then(({ start }) => start(data, load, handOver));
  else host.then((started) => (typeof data === "string" ? started.send(data) : started.import(new Uint8Array(data)))).catch(reportError);
  setup ??= data;
});

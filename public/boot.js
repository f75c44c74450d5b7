// Starts the worker and the app side by side.

const onServer = new URLSearchParams(location.search).get("on") === "server";
const startWorker = () => new Worker(onServer ? "remote.js" : "worker.js", { type: "module" });

/**
 * Fetches a wasm file and its bindings side by side.
 * @param {string} name
 * @returns {Promise<any>} The exports.
 */
async function load(name) {
  const [exports, wasm] = await Promise.all([import(`./${name}.js`), fetch(`${name}_bg.wasm`)]);
  await exports.default({ module_or_path: wasm });
  return exports;
}

/** @type {Promise<any> | undefined} */
let workbench;
/** @type {WeakMap<HTMLElement, {free(): void} | undefined>} */
const mounted = new WeakMap();

/**
 * @param {HTMLElement} parent
 * @param {string | undefined} name
 * @param {Worker} worker
 * @param {string | undefined} token
 */
async function showTab(parent, name, worker, token) {
  const exports = await (workbench ??= name ? load("workbench") : undefined);
  mounted.get(parent)?.free();
  mounted.set(parent, name && exports.mount(parent, name, worker, token));
}

/** Lets the page's own composer be used now. The function that is returned replaces it with the app that `draw` draws. */
function takeEarlyMessage() {
  const composer = () => /** @type {HTMLTextAreaElement} */ (document.querySelector(".composer textarea"));
  const early = composer();
  try {
    early.value ||= sessionStorage.getItem("loopscope.draft") ?? "";
  } catch {
    // A browser that refuses storage has kept no draft.
  }
  early.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    early.readOnly = early.value.trim() !== "";
  };
  return (/** @type {() => void} */ draw) => {
    const hasFocus = document.activeElement === early;
    document.body.replaceChildren();
    draw();
    const real = Object.assign(composer(), { value: early.value });
    real.dispatchEvent(new Event("input"));
    if (hasFocus) real.focus();
    real.setSelectionRange(early.selectionStart, early.selectionEnd);
    if (early.readOnly) real.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  };
}

try {
  const [worker, replace] = [startWorker(), takeEarlyMessage()];
  const { start } = await load("loopscope-app");
  replace(() => start(worker, { startWorker, showTab }));
} catch (error) {
  document.body.className = "unloaded";
  document.body.textContent = `Loopscope couldn't start (${error}). Reload the page. It needs WebAssembly.`;
}

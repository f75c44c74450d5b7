// Takes the place of worker.js for conversations that run on a server. The page sends it the same JSON, a setup and then
// commands, and gets the same arrays of events. Its own URL says where to connect:
//
//   remote.js                  the server that it came from
//   remote.js?agent=NAME       the same, and a `new` command with an empty `source` starts that agent
//   remote.js?server=URL       another server
//
// crates/protocol/src/remote.rs describes the frames.

// @ts-expect-error index.html copies it from the package cborg.
import { decode } from "./cborg/decode.js";
// @ts-expect-error Likewise.
import { encode as toCbor } from "./cborg/encode.js";

const VERSION = 1;
/** Reading a message is then never a long task for the page. */
const EVENTS_IN_A_MESSAGE = 500;
const LONGEST_PAUSE_MS = 5000;
const BROKE = "The connection to the server broke, so that may not have been carried out. Check, and try again.";
const UNSENT = "There is no connection to the server, so that wasn't sent. Try again.";

const options = new URL(import.meta.url).searchParams;
const agent = options.get("agent");
const server = options.get("server")?.replace(/\/*$/, "/") ?? import.meta.url;
const route = new URL(agent ? `api/agents/${encodeURIComponent(agent)}/ws` : "api/ws", server);

/** @type {{token?: string, page?: boolean} | undefined} */
let setup;
/** @type {WebSocket | undefined} Set while the server takes commands. */
let ready;
/** @type {unknown} */
let cursor = null;
/** @type {any[]} Commands that wait for a connection. */
const unsent = [];
/** @type {any[]} Those that the server hasn't confirmed. */
const undone = [];
/** @type {Set<number>} */
const unanswered = new Set();
/** @type {Map<string, unknown>} Keys, breakpoints and the page's tools and hooks, which a new connection is told again. */
const settings = new Map();

/** The keys of an agent file keep their order. @param {unknown} value */
const encode = (value) => toCbor(value, { mapSorter: undefined });

/** A schema's bounds can be integers that are too large for a number. @type {(key: string, value: unknown) => unknown} */
const plain = (_, value) => (typeof value === "bigint" ? Number(value) : value);

/** @param {unknown[]} events */
function emit(events) {
  for (let at = 0; at < events.length; at += EVENTS_IN_A_MESSAGE) {
    postMessage(JSON.stringify(events.slice(at, at + EVENTS_IN_A_MESSAGE), plain));
  }
}

/** @param {any} command */
function send(command) {
  // By the time that it arrived, another call might be the one that waits.
  if (!ready && command.answer !== undefined) return emit([{ problem: UNSENT }]);
  if (!ready) return void unsent.push(command);
  if (command.offer) settings.set("offer", command);
  if (command.key || command.break) settings.set(JSON.stringify(command.key?.[0] ?? null), command);
  if (command.ask) unanswered.add(command.ask[0]);
  else undone.push(command);
  ready.send(encode(command));
}

/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * The secret by which a public server knows this browser again. Each server gets its own. Where the browser keeps
 * nothing, it lasts as long as the page.
 * @returns {Promise<string>}
 */
function visitorKey() {
  const fresh = hex(crypto.getRandomValues(new Uint8Array(16)));
  return new Promise((found, failed) => {
    const opening = indexedDB.open("loopscope-visitor", 1);
    opening.addEventListener("error", failed);
    opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore("keys"));
    opening.addEventListener("success", () => {
      const transaction = opening.result.transaction("keys", "readwrite");
      const kept = transaction.objectStore("keys").get(route.origin);
      kept.addEventListener("success", () => kept.result ?? transaction.objectStore("keys").add(fresh, route.origin));
      transaction.addEventListener("complete", () => found(kept.result ?? fresh));
      transaction.addEventListener("abort", failed);
      opening.result.close();
    });
  }).catch(() => fresh);
}

/**
 * One connection. Resolves when it closes, with whether the server had welcomed it.
 * @param {string | null} visitor
 * @returns {Promise<boolean>}
 */
function converse(visitor) {
  const token = setup?.token ? [`token.${hex(new TextEncoder().encode(setup.token))}`] : [];
  const socket = new WebSocket(route.href.replace(/^http/, "ws"), ["loopscope", ...token]);
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => socket.send(encode({ version: VERSION, page: !!setup?.page, visitor, cursor })));
  return new Promise((closed, refused) => {
    socket.addEventListener("message", ({ data }) => {
      const frame = decode(new Uint8Array(data));
      if (frame.welcome) {
        ready = socket;
        [...settings.values(), ...unsent.splice(0)].forEach(send);
      } else if (frame.refused) {
        refused(new Error(frame.refused));
      } else if (frame.events) {
        emit(frame.events[0]);
        cursor = frame.events[1];
      } else if (frame.answer) {
        unanswered.delete(frame.answer[0]);
        emit([frame]);
      } else {
        undone.shift();
        if (frame.done) emit([{ problem: frame.done }]);
      }
    });
    socket.addEventListener("close", ({ code }) => {
      const why = code === 1009 ? "That is too large for the server. Send less." : BROKE;
      emit([...unanswered].map((number) => ({ answer: [number, { Err: why }] })));
      unanswered.clear();
      if (undone.splice(0).some((command) => !command.key && !command.break && !command.offer)) emit([{ problem: why }]);
      closed(ready === socket);
      ready = undefined;
    });
  });
}

/** A WebSocket doesn't say why it was turned away, and a plain request does. */
async function whyNot() {
  const response = await fetch(route, { headers: setup?.token ? { authorization: `Bearer ${setup.token}` } : {} }).catch(() => {});
  const said = await response?.json().catch(() => {});
  if (response && [401, 403, 404].includes(response.status)) throw new Error(said?.error ?? `${route} answered ${response.status}`);
  return response?.status === 429 ? said?.error : `Can't connect to ${route.origin}. Check that it runs, and allows this page's origin.`;
}

async function run() {
  const visitor = setup?.token ? null : await visitorKey();
  for (let failures = 0; ; ) {
    failures = (await converse(visitor)) ? 0 : failures + 1;
    const why = failures > 0 && (await whyNot());
    // A restart of the server needs no comment.
    if (failures === (cursor ? 6 : 1)) emit([{ problem: `${why} Still trying.` }]);
    const pause = Math.min(100 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random());
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

addEventListener("message", (/** @type {MessageEvent<string>} */ { data }) => {
  if (typeof data !== "string") return;
  if (setup) return send(JSON.parse(data));
  setup = JSON.parse(data);
  // As when a worker fails, the page gets an `error` event.
  run().catch(reportError);
});

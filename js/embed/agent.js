// The JavaScript API. api.d.ts describes it.

import { Conversation, message } from "./conversation.js";

/** @import {Agent, AgentEvent, Options, Run, RunOptions} from "../api.js" */

/**
 * @typedef {object} Platform
 * @property {() => string} base What a relative URL of an agent is relative to.
 * @property {() => string | undefined} origin Where the relative URLs of tools lead.
 * @property {(url: URL, init?: RequestInit) => Promise<Response>} fetch
 * @property {(remote?: URL) => import("./channel.js").Thread} startWorker With the script that attaches to a server.
 * @property {(fits: (token: string) => Promise<boolean>) => Promise<string | undefined>} [token] The tab's token.
 */

/**
 * @param {Platform} platform
 * @param {Options} options
 * @returns {Promise<Agent>}
 */
export async function create(platform, options) {
  const { signal, approve } = options ?? {};
  signal?.throwIfAborted();
  const conversation = new Conversation(platform, options ?? {});
  const { channel, page, listeners } = conversation;
  const close = () => conversation.close();
  signal?.addEventListener("abort", close);
  conversation.ended.then(() => signal?.removeEventListener("abort", close));
  try {
    await Promise.race([conversation.connect(true), conversation.ended.then((why) => Promise.reject(why))]);
    await conversation.open();
  } catch (error) {
    close();
    throw signal?.aborted ? signal.reason : error;
  }

  // What is said to one question mustn't be taken for the answer to a later one.
  let asking = new AbortController();
  conversation.ended.then(() => asking.abort());
  listeners.add((/** @type {any} */ { state }) => {
    if (!state) return;
    asking.abort();
    asking = new AbortController();
    if (state.paused?.approval) decide(state.paused.approval, asking.signal);
    if (state.paused?.answer) channel.command({ answer: "Nobody is here to give this tool's result." }).catch(() => {});
  });

  /** @type {(call: {tool: string, arguments: string, ticket: unknown}, signal: AbortSignal) => Promise<void>} */
  const decide = async (call, signal) => {
    const deny = { deny: call.ticket };
    try {
      if (!approve) throw new Error("It needs approval. Give createAgent an `approve` callback, or the tool `confirm: false`.");
      const verdict = await approve({ tool: call.tool, arguments: JSON.parse(call.arguments) }, { signal });
      const changed = typeof verdict === "object" && verdict?.arguments;
      if (signal.aborted) return;
      await channel.command(verdict === true || changed ? { allow: [call.ticket, changed ? JSON.stringify(changed) : null] } : deny);
    } catch (error) {
      if (signal.aborted) return;
      console.warn(`Loopscope denied a call of ${call.tool}.`, /** @type {Error} */ (error)?.message ?? error);
      await channel.command(deny).catch(() => {});
    }
  };

  const abort = async () => {
    asking.abort();
    if (!channel.ended) await channel.command("abort");
  };

  /** @type {Set<Promise<unknown>>} */
  const unfinished = new Set();

  /** @type {(command: () => unknown, options: RunOptions | undefined, waits: boolean) => Run} */
  const run = (command, { signal } = {}, waits) => {
    const stop = () => abort().catch(() => {});
    const begin = async () => {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", stop);
      try {
        return await conversation.run(command());
      } finally {
        signal?.removeEventListener("abort", stop);
      }
    };
    const turn = waits && unfinished.size ? Promise.allSettled(unfinished) : undefined;
    const report = (turn?.then(begin) ?? begin()).finally(() => unfinished.delete(report));
    unfinished.add(report);
    return Object.assign(report, { [Symbol.asyncIterator]: () => events(listeners, report, turn) });
  };

  /** @param {string} name */
  const without = (name) => page.tools.filter((tool) => tool.name !== name);

  return {
    prompt: (text, options) => run(() => message("prompt", text, options?.images), options, true),
    steer: (text, options) => run(() => message("steer", text, options?.images), options, false),
    followUp: (text, options) => run(() => message("follow_up", text, options?.images), options, false),
    continue: (options) => run(() => "continue", options, true),
    abort,
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    [Symbol.asyncIterator]: () => events(listeners, conversation.ended),
    addTool: (tool) => conversation.change({ tools: [...without(tool.name), tool] }),
    removeTool: (name) => conversation.change({ tools: without(name) }),
    setVariables: (variables) => conversation.change({ variables }),
    export: () => channel.ask({ export: null }),
    close,
  };
}

/**
 * The events from now, or from `start`, until `end`.
 * @param {Conversation["listeners"]} listeners
 * @param {Promise<unknown>} end
 * @param {Promise<unknown>} [start]
 * @returns {AsyncIterator<AgentEvent>}
 */
function events(listeners, end, start) {
  /** @type {(event: AgentEvent) => void} */
  let listener;
  let left = false;
  const leave = () => void ((left = true), listeners.delete(listener));
  const reader = new ReadableStream({
    start(queue) {
      listener = (event) => queue.enqueue(event);
      if (start) start.then(() => left || listeners.add(listener));
      else listeners.add(listener);
      end.then(() => left || queue.close(), (error) => queue.error(error)).finally(leave);
    },
    cancel: leave,
  }).getReader();
  return {
    next: () => /** @type {Promise<IteratorResult<AgentEvent>>} */ (reader.read()),
    return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
  };
}

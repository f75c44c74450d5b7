// A conversation in a worker: what the JavaScript API and the element share.

import { Channel } from "./channel.js";
import { Page } from "./page.js";
import { findSite, read } from "./site.js";
import { Visit } from "./visit.js";

/** @import {Platform} from "./agent.js" */
/** @import {AgentEvent, Options, Report} from "../api.js" */

export class Conversation {
  /** @type {Set<(event: AgentEvent) => void>} */
  listeners = new Set();
  /** @type {((report: Report) => void) | undefined} Called at the end of every run. */
  onReport;
  /** The key under which it is stored. */
  id = "";
  /** The latest run. */
  #run = deferred();
  /** Its earlier entries are still arriving. */
  #opening = false;
  /** The latest entry so far. After a broken connection, a server may send earlier ones again. */
  #latest = -1;
  /** @type {Visit | undefined} */
  #visit;
  /** The tools that a public server was found not to know. */
  #warned = new Set();
  #source = "";
  #platform;
  #options;

  /**
   * @param {Platform} platform
   * @param {Partial<Options>} options
   */
  constructor(platform, options) {
    this.#platform = platform;
    this.#options = options;
    this.page = new Page(options);
    this.page.offer();
    const ended = deferred();
    /** @type {Promise<Error>} Resolves with why it has ended. */
    this.ended = ended.promise;
    this.channel = new Channel((why) => {
      this.page.cancel();
      this.#run.reject(why);
      ended.resolve(why);
    });
  }

  /**
   * Starts the worker, which loads while the agent, or a recording of a conversation, is fetched.
   * @param {boolean} forget Whether the browser stores nothing.
   * @param {string | null} [recording]
   */
  async connect(forget, recording) {
    const [platform, { agent }] = [this.#platform, this.#options];
    if (!recording && !(agent && ["string", "object"].includes(typeof agent))) {
      throw new TypeError("`agent` must be the URL of an agent file, or that file as an object.");
    }
    const site = await findSite(platform, this.#options);
    if (this.channel.ended) throw this.channel.ended;
    const remote = recording ? undefined : site.remote;
    this.#visit = remote && site.isVisitor ? new Visit() : undefined;
    this.channel.attach(platform.startWorker(remote), this.#receive);
    this.channel.post({ ...site.setup, page: true, forget });
    const file = recording ? new URL(recording, platform.base()) : site.file;
    if (!remote?.search) this.#source = file ? await read(platform, file, recording ? undefined : site.init) : JSON.stringify(agent);
    return site;
  }

  /** Shows the recording. Nothing in it can run. */
  play() {
    return this.channel.command({ import: this.#source });
  }

  /** Starts an empty conversation, or reopens a stored one. @param {string | null} [reopen] */
  async open(reopen) {
    const { model, key } = this.#options;
    const before = this.id;
    // Sent together, so that no message can come between them. A problem that leaves it open is only a warning.
    const opening = this.channel.command({ new: { source: this.#source, model, reopen } }).catch((error) => {
      if (this.channel.ended) throw error;
      // An object has no lines.
      if (this.id === before) throw new Error(this.#source.includes("\n") ? error.message : error.message.replace(/^line 1: /, ""));
    });
    await Promise.all([opening, this.#offer()]);
    if (key) await this.channel.command({ key: [(await this.channel.ask("agent")).file.model, key] });
  }

  /** Changes the page's tools, hooks or variables. If they are refused, the old ones stay. @param {Partial<Page>} changes */
  async change(changes) {
    const { page } = this;
    const before = { ...page };
    try {
      Object.assign(page, changes);
      await this.#offer();
    } catch (error) {
      for (const [key, value] of Object.entries(changes)) {
        if (Reflect.get(page, key) === value) Reflect.set(page, key, Reflect.get(before, key));
      }
      throw error;
    }
  }

  /**
   * Sends a command that starts or joins a run, and resolves with that run's report.
   * @param {unknown} command
   * @returns {Promise<Report>}
   */
  run(command) {
    return /** @type {Promise<any>} */ (this.channel.command(command, () => this.#run.promise));
  }

  close() {
    this.channel.end(new DOMException("The agent was closed.", "AbortError"));
  }

  async #offer() {
    const offer = this.page.offer();
    if (!this.#visit) return this.channel.command({ offer });
    if (offer.hooks.length || Object.keys(offer.variables).length) {
      throw new Error("A public server's agent takes no `hooks` or `variables` from a page. Put them in its file.");
    }
    /** @type {{name: string}[]} */
    const declared = offer.tools.length ? (await this.channel.ask("agent")).file.tools : [];
    for (const tool of offer.tools.filter(({ name }) => !this.#warned.has(name) && !declared.some((it) => it.name === name))) {
      this.#warned.add(tool.name);
      console.warn(`A public server doesn't call ${tool.name}. Add this to the \`tools\` of the agent's file:\n- ${JSON.stringify(tool)}`);
    }
  }

  /** @param {any} event */
  #receive = (event) => {
    const { opened, state, entry, request, cancel } = event;
    if (cancel) return this.page.cancel(cancel);
    if (request) {
      const reply = (/** @type {unknown} */ outcome) => this.channel.ended || this.channel.post({ reply: [request[0], outcome] });
      return void this.page.answer(request[0], request[1]).then(reply);
    }
    if (opened && opened.id !== this.id) {
      [this.id, this.#latest, this.#opening] = [opened.id, -1, true];
      this.#run.reject(new DOMException("Another conversation was opened.", "AbortError"));
    }
    if (state) this.#opening = false;
    if (entry?.id <= this.#latest) return;
    this.#latest = entry?.id ?? this.#latest;
    if (entry) this.#visit?.take(entry);
    if (entry?.body.run_start) this.#run = deferred();
    if (entry?.body.run_end && !this.#opening) {
      this.#run.resolve(this.#visit?.report(this.channel) ?? this.channel.ask({ report: entry.id }));
      this.#run.promise.then(this.onReport, () => {});
    }
    if (this.#opening) return;
    // Each in a task of its own, so that one that throws doesn't keep the event from the others.
    for (const listener of this.listeners) queueMicrotask(() => this.listeners.has(listener) && listener(event));
  };
}

function deferred() {
  const made = /** @type {{promise: Promise<any>, resolve(value: unknown): void, reject(why: Error): void}} */ ({});
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  // Nobody need be waiting for it.
  made.promise.catch(() => {});
  return made;
}

/**
 * The command that sends a message.
 * @param {"prompt" | "steer" | "follow_up"} via
 * @param {string} text
 * @param {import("../api.js").Image[]} [images]
 */
export function message(via, text, images = []) {
  if (typeof text !== "string") throw new TypeError("A message must be a string.");
  return { send: { text, via, images } };
}

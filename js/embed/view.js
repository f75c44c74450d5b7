// Loads what draws an element, and joins it to a conversation.

import { browser, kept } from "./browser.js";
import { Conversation } from "./conversation.js";
import { get, load } from "./load.js";

const SHEETS = ["base.css", "chat.css", "canvas.css", "element.css"];

/** @type {Promise<CSSStyleSheet> | undefined} */
let sheet;
/** The keys of the tab's live elements. */
const taken = new Set();

/** Adopted, since a strict policy allows that. */
export function styles() {
  const text = async (/** @type {any} */ name) => (await get(name, "text/css")).text();
  sheet ??= Promise.all(SHEETS.map(text)).then((all) => new CSSStyleSheet().replace(all.join("\n")));
  sheet.catch(() => (sheet = undefined));
  return sheet;
}

/**
 * @typedef {object} Settings
 * @property {string | null} recording
 * @property {string | null} name Under which the tab remembers its conversation; `off` for not at all.
 * @property {string | null} playground
 * @property {Record<string, string>} labels
 * @property {() => void} reset
 * @property {() => void} restart
 */

/** A conversation on screen. */
export class View {
  /** @type {(shown: boolean) => void} */
  showCanvas = () => {};

  /**
   * @param {HTMLElement} parent
   * @param {Partial<import("../api.js").Options>} options
   * @param {Settings} settings
   */
  constructor(parent, options, settings) {
    this.conversation = new Conversation(browser, options);
    const { agent } = options;
    const name = settings.name ?? (typeof agent === "string" ? agent : /** @type {any} */ (agent)?.name);
    let twins = 0;
    while (taken.has(`element.${twins}.${name}`)) twins++;
    this.key = `element.${twins}.${name}`;
    this.forget = settings.name === "off" || Boolean(settings.recording);
    taken.add(this.key);
    this.ready = this.#start(parent, settings);
  }

  /** @type {(parent: HTMLElement, settings: Settings) => Promise<void>} */
  #start = async (parent, { recording, playground, labels, reset, restart }) => {
    const { conversation, key, forget } = this;
    const [site, { mount }] = await Promise.all([conversation.connect(forget, recording), load("element"), styles()]);
    if (conversation.channel.ended) throw conversation.channel.ended;
    parent.toggleAttribute("data-visitor", site.isVisitor);
    if (site.takesToken) {
      // A token that is added to the address of an open page doesn't load it again.
      const retry = async () => (await site.takesToken?.()) && !conversation.channel.ended && restart();
      addEventListener("hashchange", retry);
      conversation.ended.then(() => removeEventListener("hashchange", retry));
    }
    const mounted = mount(parent, conversation.channel.worker, {
      key,
      labels: new Map(Object.entries(labels)),
      playground: playground === "off" ? null : playground ? new URL(playground, document.baseURI).href : site.playground || null,
      reset,
      watchCanvas: (/** @type {(shown: boolean) => void} */ show) => (this.showCanvas = show)(parent.dataset.view !== "chat"),
    });
    conversation.ended.then(() => {
      this.showCanvas = () => {};
      // It may yet hear the message that is being handled, and draw that in the next frame.
      setTimeout(() => requestAnimationFrame(() => mounted.free()));
    });
    await (recording ? conversation.play() : this.open(forget ? null : kept(key)));
  };

  /** @param {string | null} [reopen] */
  async open(reopen) {
    await this.conversation.open(reopen);
    if (!this.forget) kept(this.key, this.conversation.id);
  }

  close() {
    taken.delete(this.key);
    this.conversation.close();
  }
}

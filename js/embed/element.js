// <loop-scope>: its attributes, properties, events and life. src/element draws its inside.

import { message } from "./conversation.js";
import { View, styles } from "./view.js";

/** @import {Tool} from "../api.js" */

/** A change to one of these starts the element anew. */
const BASIS = ["agent", "recording", "server", "token", "backend", "conversation", "debugger", "labels", "remote"];
/** Each stands in for the attribute of its name, if there is one. */
const PROPERTIES = ["agent", "token", "labels", "variables", "tools", "hooks"];

/** @type {(tag: string, properties: object) => HTMLElement} */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function define() {
  // So that the page's layout doesn't move when the rest arrives.
  const box = new CSSStyleSheet();
  box.replaceSync(":host{display:block;height:480px}:host([corner]){display:none}");

  class LoopScope extends HTMLElement {
    static observedAttributes = [...BASIS, "view", "variables", "corner", "open"];

    static {
      for (const name of PROPERTIES) {
        Object.defineProperty(this.prototype, name, {
          /** @this {LoopScope} */
          get() {
            return this.#get(name);
          },
          /** @this {LoopScope} */
          set(value) {
            this.#given[name] = value;
            this.#changed();
          },
        });
      }
    }

    /** @type {Record<string, any>} */
    #given = {};
    #root = this.attachShadow({ mode: "open" });
    #launcher = make("button", { type: "button", className: "launcher go", part: "launcher", hidden: true });
    #frame = make("div", { className: "frame" });
    /** @type {View | undefined} */
    #view;
    /** @type {string | undefined} What the view was started from. */
    #basis;
    /** @type {Promise<void> | undefined} */
    #due;
    /** A corner button loads nothing until it is wanted. */
    #wanted = false;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [box];
      this.#root.append(this.#launcher, this.#frame);
      this.#launcher.onclick = () => this.#toggle();
      this.#root.addEventListener("keydown", (event) => {
        if (/** @type {KeyboardEvent} */ (event).key === "Escape" && this.matches("[corner][open]")) this.#toggle();
      });
      // A page may have set these before the element was defined.
      for (const name of PROPERTIES.filter((name) => Object.hasOwn(this, name))) {
        this.#given[name] = Reflect.get(this, name);
        Reflect.deleteProperty(this, name);
      }
    }

    connectedCallback() {
      this.#changed();
    }

    disconnectedCallback() {
      this.#changed();
    }

    /** @param {string} name */
    attributeChangedCallback(name) {
      delete this.#given[name];
      this.#changed();
    }

    /** @param {string} text */
    prompt = async (text) => (await this.#ready()).conversation.run(message("prompt", text));
    /** @param {string} text */
    steer = async (text) => (await this.#ready()).conversation.run(message("steer", text));
    /** @param {string} text */
    followUp = async (text) => (await this.#ready()).conversation.run(message("follow_up", text));
    continue = async () => (await this.#ready()).conversation.run("continue");
    abort = async () => void (await (await this.#ready()).conversation.channel.command("abort"));
    export = async () => (await this.#ready()).conversation.channel.ask({ export: null });
    reset = async () => (await this.abort(), (await this.#ready()).open());

    /** @param {Tool} tool */
    addTool(tool) {
      this.removeTool(tool.name);
      this.#given.tools.push(tool);
    }

    /** @param {string} name */
    removeTool(name) {
      this.#given.tools = (this.#given.tools ?? []).filter((/** @type {Tool} */ tool) => tool.name !== name);
      this.#changed();
    }

    /** @param {string} name */
    #get(name) {
      const value = this.#given[name] ?? this.getAttribute(name) ?? undefined;
      try {
        return typeof value === "string" && ["labels", "variables"].includes(name) ? JSON.parse(value) : value;
      } catch {
        throw new TypeError(`The attribute \`${name}\` must be a JSON object, as in ${name}='{"name": "value"}'.`);
      }
    }

    async #ready() {
      this.#wanted = true;
      await this.#changed();
      const view = this.#view;
      if (!view) throw new Error("The element isn't in the page, or has no `agent`.");
      await view.ready;
      return view;
    }

    /** Changes that are made together, such as a move to another parent, count as one. */
    #changed() {
      return (this.#due ??= Promise.resolve().then(() => {
        this.#due = undefined;
        try {
          this.#update();
        } catch (error) {
          this.#fail(error);
        }
      }));
    }

    #update() {
      if (!this.isConnected) return this.#stop();
      styles().then((sheet) => (this.#root.adoptedStyleSheets = [box, sheet]), () => {});
      const [corner, open] = [this.hasAttribute("corner"), this.hasAttribute("open")];
      const [agent, recording, server, token, backend, name, playground, labels = {}, remote] = BASIS.map((name) => this.#get(name));
      const offer = { tools: this.#get("tools") ?? [], hooks: this.#get("hooks") ?? {}, variables: this.#get("variables") ?? {} };
      Object.assign(this.#launcher, { hidden: !corner, ariaExpanded: `${open}`, textContent: labels.Chat ?? "Chat" });

      const basis = JSON.stringify(BASIS.map((name) => this.#get(name)));
      if (basis !== this.#basis) this.#stop();
      const shown = ["chat", "canvas", "both"].find((view) => view === this.getAttribute("view")?.toLowerCase());
      Object.assign(this.#frame, { hidden: corner && !open, part: "frame", className: recording ? "frame recording" : "frame" });
      this.#frame.dataset.view = shown ?? (recording ? "both" : "chat");
      this.#view?.showCanvas(this.#frame.dataset.view !== "chat");
      if (this.#view) return recording ? undefined : this.#offer(this.#view, offer);
      if (this.#basis || !(agent || recording) || (this.#frame.hidden && !this.#wanted)) return;

      const off = (/** @type {string} */ value) => value !== "off" && value;
      const options = { agent, token, server: off(server), backend: off(backend), remote: remote !== undefined, ...offer };
      const reset = () => this.reset().catch((error) => this.#tell("error", error));
      const view = new View(this.#frame, options, { recording, name, playground, labels, reset, restart: this.#restart });
      [this.#view, this.#basis] = [view, basis];
      view.conversation.listeners.add((event) => this.#tell("event", event));
      view.conversation.onReport = (report) => this.#tell("end", report);
      const fail = (/** @type {unknown} */ error) => this.#view === view && this.#fail(error, basis);
      view.ready.then(() => this.#tell("ready"), fail);
      view.conversation.ended.then(fail);
    }

    /** @type {(view: View, offer: object) => void} */
    #offer = (view, offer) => {
      const refused = (/** @type {Error} */ error) => this.#view === view && (console.warn("<loop-scope>", error), this.#tell("error", error));
      view.ready.then(() => view.conversation.change(offer)).catch(refused);
    };

    #restart = () => (this.#stop(), this.#changed());

    #stop() {
      if (!this.#view && !this.#frame.firstChild) return;
      this.#view?.close();
      [this.#view, this.#basis] = [undefined, undefined];
      const frame = /** @type {HTMLElement} */ (this.#frame.cloneNode());
      this.#frame.replaceWith(frame);
      this.#frame = frame;
    }

    /**
     * @param {any} error
     * @param {string} [basis] What it isn't started from again, unless asked.
     */
    #fail(error, basis) {
      this.#stop();
      this.#basis = basis;
      const notice = make("div", { className: "failure stack", part: "notice" });
      notice.append(make("p", { className: "bad", role: "alert", textContent: error.message }));
      notice.append(make("button", { type: "button", part: "button", textContent: "Try again", onclick: this.#restart }));
      this.#frame.append(notice);
      this.#tell("error", error);
    }

    /** Only the visitor's own click or key moves the focus. */
    async #toggle() {
      if (!this.toggleAttribute("open")) return this.#launcher.focus();
      await this.#ready().catch(() => {});
      if (this.#root.activeElement === this.#launcher) this.#frame.querySelector("textarea")?.focus({ preventScroll: true });
    }

    /** @type {(name: string, detail?: unknown) => void} */
    #tell = (name, detail) => void this.dispatchEvent(new CustomEvent(`loopscope-${name}`, { detail, bubbles: true, composed: true }));
  }

  customElements.define("loop-scope", LoopScope);
}

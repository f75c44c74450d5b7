// Finds an agent's server, and fetches its file.

import { home } from "./home.js";

/** @import {Platform} from "./agent.js" */
/** @import {Options} from "../api.js" */

const SERVED = /^(.*\/)agents\/([^/?#]+)\.(?:ya?ml|json)$/;

/**
 * @param {Platform} platform
 * @param {Partial<Options>} options
 */
export async function findSite(platform, { agent, server, token, backend, remote }) {
  const resolve = (/** @type {string | URL} */ url) => new URL(url, platform.base());
  const url = typeof agent === "string" || agent instanceof URL ? resolve(agent) : undefined;
  const [, folder, name] = (url?.protocol.startsWith("http") && SERVED.exec(url.href)) || [];
  const guesses = server === undefined ? [home?.href, folder] : [server && resolve(`${server}`.replace(/\/?$/, "/")).href];

  /** @type {(base: string, token?: string) => Promise<Record<string, unknown> | undefined>} */
  const ask = (base, token) => {
    return (async () => (await platform.fetch(new URL("site.json", base), token ? bearer(token) : undefined)).json())().catch(() => {});
  };
  let [base, about, playground] = ["", /** @type {Record<string, unknown>} */ ({}), ""];
  for (const guess of new Set(guesses)) {
    const said = guess ? await ask(guess) : undefined;
    if (guess && said?.agents) playground = guess;
    if (guess && (said?.server === true || said?.public === true)) {
      [base, about] = [guess, said];
      break;
    }
  }
  if (server && !base) throw new Error(`No Loopscope server answers at ${guesses[0]}. ${ALLOW}`);

  const isServed = base === folder;
  // The built-in examples' back end is the server that has them.
  const usual = isServed && about.backend ? base : platform.origin();
  const origin = backend === undefined ? usual : backend && resolve(backend).href;
  const fits = async (/** @type {string} */ token) => (await ask(base, token))?.unlocked === true;
  // If it is unlocked already, a reverse proxy adds the token.
  const proof = about.unlocked ? "" : base ? token || (await platform.token?.(fits)) : undefined;
  const isVisitor = about.public === true && !proof;
  if (remote && !base) throw new Error(`\`remote\` needs a Loopscope server, and none answers. ${ALLOW}`);
  // A public server keeps its agents to itself. Any other can still run in the page.
  const attaches = remote || (isVisitor && isServed);
  return {
    playground: isVisitor ? "" : playground,
    isVisitor,
    /** While the server is locked: looks for its token again. */
    takesToken: base && proof === undefined ? () => platform.token?.(fits) : undefined,
    /** The worker for a conversation that runs on the server. */
    remote: attaches ? new URL(isServed ? `remote.js?agent=${name}` : "remote.js", base) : undefined,
    /** The server's JSON needs no YAML reader, and holds the files that the agent names. */
    file: isServed ? new URL(`agents/${name}.json`, base) : url,
    /** Without the token, a public server gives only the file's card. */
    init: isServed && proof ? bearer(proof) : undefined,
    setup: { server: base, token: proof, backend: Boolean(origin), origin: origin ? origin.replace(/\/$/, "") : null },
  };
}

/** @param {string} token */
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

const ALLOW = "Check that it runs, and for a page on another origin, that `--allow-origin` names that origin.";

/**
 * The text at `url`.
 * @param {Platform} platform
 * @param {URL} url
 * @param {RequestInit} [init]
 */
export async function read(platform, url, init) {
  const response = await platform.fetch(url, init).catch((cause) => {
    throw new Error(`Couldn't load ${url}. ${url.protocol === "file:" ? cause.message : `Its server didn't answer. ${ALLOW}`}`, { cause });
  });
  if (!response.ok) {
    const said = await response.json().catch(() => {});
    throw new Error(`${url} answered ${response.status}. ${said?.error ?? "Check the address."}`);
  }
  if (response.headers.get("content-type")?.startsWith("text/html")) {
    throw new Error(`${url} is a web page, and not the file. Check the address.`);
  }
  return response.text();
}

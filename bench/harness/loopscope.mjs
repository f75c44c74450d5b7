// Loopscope through each of its interfaces, with default settings. LOOPSCOPE names the binary.

import { MARKER, MAX_STEPS, PROMPT, SYSTEM } from "../peers/lib/backend.js";
import { binary, folder, serve, start } from "../../tests/support/server.mjs";
import { clickOn, measure, repeat, typeInto } from "./measure.mjs";
import { threadTimes } from "./threads.mjs";

const COMPOSER = { ...typeInto('textarea[aria-label="Message"]'), loaded: ".welcome h2:not(:empty)" };

const strings = (...names) => ({ type: "object", properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])), required: names });

const agent = ({ mock, model }) => ({
  name: "bench",
  instructions: SYSTEM,
  model: { api: "openai-chat", base_url: `${mock}/v1`, name: model },
  limits: { turns: MAX_STEPS },
  // The peers send the whole history again, so nothing may be summarised.
  context: { window: 100_000_000 },
  tools: [
    { name: "search_order", description: "Look up an order.", parameters: strings("id"), http: { method: "GET", url: `${mock}/api/orders/{id}` } },
    { name: "write_note", description: "Save a note.", parameters: strings("title", "text"), http: { method: "POST", url: `${mock}/api/notes` }, confirm: false },
  ],
});

/** `body` is that of a page on another origin, given the server's URL. Without it, the playground is measured. */
const served = (driver, body, query = "") => async (cell) => {
  const server = await serve({ agents: { bench: agent(cell) }, args: ["--allow-origin", cell.site] });
  cell.pages["/embed.html"] = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body>${body?.(server.url, cell)}`;
  const url = `${body ? `${cell.site}/embed.html` : `${server.url}/${query}`}#token=${server.token}`;
  return measure({ ...cell, url, driver }).finally(server.stop);
};

const element = (url) =>
  `<script type="module" src="${url}/loopscope.js"></script><loop-scope agent="${url}/agents/bench.yaml" view="both" style="height: 95vh"></loop-scope>`;

const api = (url, options) => `<script type="module">
  import { createAgent } from "${url}/loopscope.js";
  const agent = await createAgent(${JSON.stringify(options)});
  const onclick = async () => document.body.append((await agent.prompt("${PROMPT}")).answer.slice(-40));
  document.body.append(Object.assign(document.createElement("button"), { textContent: "Run", onclick }));
</script>`;

/** The whole process, from its start, by GNU time. */
const cli = (cell) =>
  repeat(cell.runs, async () => {
    const [cwd, began] = [folder({ bench: agent(cell) }), performance.now()];
    const { stdout, stderr } = await start("time", ["-f", "%U %S %M", binary, "run", "bench.yaml", PROMPT, "--json"], { cwd }).exited;
    const [user, system, kB] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
    return { finished: stdout.includes(MARKER), wallMs: performance.now() - began, processCpuMs: (user + system) * 1000, processMB: kB / 1024, errors: [], foreign: [] };
  });

/** The chat route, on SQLite. */
const server = (cell) =>
  repeat(cell.runs, async () => {
    const { url, token, stop } = await serve({ agents: { bench: agent(cell) } });
    const [threadsSince, began] = [threadTimes(), performance.now()];
    const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify({ input: PROMPT }) };
    const finished = (await (await fetch(`${url}/api/agent/chat`, request)).text()).includes(MARKER);
    const [wallMs, threads] = [performance.now() - began, threadsSince()];
    await stop();
    const own = Object.entries(threads).filter(([name]) => !name.startsWith("node "));
    return { finished, wallMs, processCpuMs: own.reduce((sum, [, ms]) => sum + ms, 0), threads, errors: [], foreign: [] };
  });

export const INTERFACES = {
  playground: served(COMPOSER),
  element: served(COMPOSER, element),
  api: served(clickOn("button"), (url) => api(url, { agent: `${url}/agents/bench.yaml` })),
  // As the peers do, this calls the model itself.
  "api-direct": served(clickOn("button"), (url, cell) => api(url, { agent: agent(cell), server: false })),
  cli,
  server,
  "on-server": served(COMPOSER, undefined, "?on=server"),
};

// The server as programs meet it: its chat API and its WebSocket.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode } from "cborg";
// Node 20 has no WebSocket of its own.
import { ws as WebSocket } from "playwright-core/lib/utilsBundle";
import { mock } from "./mock.mjs";
import { binary, folder, start } from "./server.mjs";

export const KEY = "sk-test-0123456789abcdef";
export const INSTRUCTIONS = "Never mention the purple elephant.";
export const PAGE = "https://shop.example";

/** Resolves with what `look` gives once that is truthy. */
export async function until(look) {
  for (const end = Date.now() + 80_000; Date.now() < end; await sleep(20)) {
    const seen = await look();
    if (seen) return seen;
  }
  assert.fail(`It never held that ${look}`);
}

/** A promise with its own `open`. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

export const said = (request) => request.json.messages.filter(({ role }) => role === "user").map(({ content }) => content);

/** A model that calls the tools that a message names after "call", repeats their results, and else echoes the user. */
export function obey(request) {
  const { role, content } = request.json.messages.at(-1);
  if (role === "tool") return `Result: ${content}`;
  const names = /^call (.*)/.exec(content)?.[1].split(" ");
  return names ? { text: "Calling.", calls: names.map((name) => ({ name })) } : { text: ["Heard: ", said(request).join(" | ")] };
}

/** A mock model, and a folder with the agent `test`: `look` reads, `save` writes, and `paint` is a page's. */
export async function fixture(t, { replies = obey, routes, agent, files } = {}) {
  const service = await mock({ replies, routes });
  t.after(service.stop);
  const http = (name, method) => ({ name, description: "A tool.", http: { method, url: `${service.url}/${name}` } });
  const tools = [http("look", "GET"), http("save", "POST"), { name: "paint", description: "Paint.", page: true, confirm: false, mock: "no page" }];
  const model = { ...service.model, api_key: "${MODEL_KEY}", max_tokens: 100, price: { input: 1, output: 1 } };
  const file = { name: "test", description: "A test.", instructions: INSTRUCTIONS, model, tools, limits: { retries: 0 } };
  return { service, dir: folder({ test: { ...file, ...(typeof agent === "function" ? agent(service) : agent) }, ...files }) };
}

export const publicly = (budget, ...more) => ["--public", "--allow-origin", PAGE, "--daily-budget", budget, "--trust-proxy", "1", ...more];

/** Starts a copy of the server. `chat` and `connect` act as the owner, or as the visitor at the address `from`. */
export async function copy(t, { dir, database, args = [], port = 0, token = randomUUID() }) {
  const call = ["serve", ...(dir ? [dir] : []), "--port", `${port}`, "--no-open", ...(database ? ["--database", database] : []), ...args];
  const running = start(binary, call, { env: { LOOPSCOPE_TOKEN: token, MODEL_KEY: KEY } });
  t.after(running.stop);
  const [url] = await running.seen(/http:[^\s#]+(?=\/(#\S+)?\n)/);
  const as = (from) => (from ? { "x-forwarded-for": from } : { authorization: `Bearer ${token}` });
  return {
    ...running,
    url,
    token,
    as,
    health: async () => (await fetch(`${url}/health`, { headers: as() })).json(),
    async chat(body, { from, headers, signal } = {}) {
      const options = { method: "POST", headers: { ...as(from), ...headers }, body: typeof body === "string" ? body : JSON.stringify(body), signal };
      const response = await fetch(`${url}/api/agent/chat`, options);
      return { status: response.status, conversation: response.headers.get("x-loopscope-conversation"), ...(await response.json()) };
    },
    connect: ({ from, agent = "test", ...hello } = {}) => connect(t, `${url}/api/agents/${agent}/ws`, as(from), hello),
  };
}

async function connect(t, url, headers, hello) {
  const socket = new WebSocket(url.replace("http", "ws"), { headers });
  t.after(() => socket.terminate());
  const news = new EventEmitter().setMaxListeners(0);
  const frames = [];
  const waitFor = async (look) => {
    while (!look()) await once(news, "frame", { signal: AbortSignal.timeout(80_000) });
    return look();
  };
  const done = () => frames.filter((frame) => "done" in frame);
  let [sent, asked] = [0, 0];
  const client = {
    socket,
    frames,
    events: [],
    cursor: hello.cursor,
    closed: new Promise((closed) => socket.on("close", closed)),
    waitFor,
    entries: () => client.events.flatMap(({ entry }) => entry ?? []),
    bodies: (kind) => client.entries().flatMap(({ body }) => body[kind] ?? []),
    text: () => client.events.map(({ delta }) => delta?.text ?? "").join(""),
    state: () => client.events.findLast(({ state }) => state)?.state,
    id: () => client.events.findLast(({ opened }) => opened)?.opened.id,
    ended: (runs = 1) => waitFor(() => client.bodies("run_end").length >= runs && client.state() === "idle"),
    /** Resolves with the command's problem, or null. */
    async send(command) {
      const index = sent++;
      socket.send(encode(command));
      return (await waitFor(() => done()[index])).done;
    },
    say: (text) => client.send({ send: { text } }),
    /** Resolves with the ticket of the approval that waits, once that isn't `old`. */
    ticket: (old) => waitFor(() => `${client.state()?.paused?.approval?.ticket}` !== `${old}` && client.state().paused?.approval?.ticket),
    /** Opens a conversation and says `text`. */
    async begin(text) {
      assert.equal(await client.send({ new: {} }), null);
      assert.equal(await client.say(text), null);
      return client;
    },
    async ask(query) {
      const number = ++asked;
      socket.send(encode({ ask: [number, query] }));
      const { Ok, Err } = (await waitFor(() => frames.find(({ answer }) => answer?.[0] === number))).answer[1];
      return Err ? { error: Err } : JSON.parse(Ok);
    },
  };
  socket.on("message", (bytes) => {
    const frame = decode(bytes);
    frames.push(frame);
    for (const event of frame.events?.[0] ?? []) client.events.push(event);
    client.cursor = frame.events?.[1] ?? client.cursor;
    news.emit("frame");
  });
  await once(socket, "open");
  socket.on("error", () => {});
  socket.send(encode({ version: 1, ...hello }));
  await waitFor(() => frames[0]);
  return client;
}

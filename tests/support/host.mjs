// Another web app, which embeds an agent: on an origin of its own, under the policy that docs/embedding.md states.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request as forward } from "node:http";
import { extname, join } from "node:path";
import { open } from "./browser.mjs";
import { mock } from "./mock.mjs";
import { folder } from "./server.mjs";
import { copy } from "./service.mjs";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

export const policy = (from) =>
  `default-src 'none'; script-src ${from} 'wasm-unsafe-eval'; worker-src ${from === "'self'" ? from : `blob: ${from}`}; connect-src 'self' ${from}`;

/**
 * Serves `pages` by path, else the files of `dir`, and answers `/api/` with the request's cookie. With `mount`, a
 * Loopscope server, `/loopscope/` is a reverse proxy to it that needs the cookie `user=ada` and adds the token.
 */
export async function host(t, dir) {
  const site = { pages: {}, policy: `${policy("'self'")}; style-src 'self'`, paths: [] };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, site.url);
    site.paths.push(pathname);
    if (pathname.startsWith("/api/")) return response.end(`Cookie: ${request.headers.cookie}`);
    if (pathname.startsWith("/loopscope/")) {
      if (request.headers.cookie !== "user=ada") return response.writeHead(401).end();
      const headers = { ...request.headers, host: "localhost", authorization: `Bearer ${site.mount.token}` };
      const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      const onward = forward(site.mount.url + request.url.slice("/loopscope".length), { method: request.method, headers }, relay);
      return request.pipe(onward.on("error", () => response.destroy()));
    }
    const body = site.pages[pathname] ?? (dir && (await readFile(join(dir, pathname)).catch(() => {})));
    const headers = { "content-type": TYPES[extname(pathname) || ".html"] ?? "text/plain", "content-security-policy": site.policy };
    response.writeHead(body ? 200 : 404, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}` });
}

/**
 * Opens a page of another origin with `body`, in which AGENT stands for the URL of an agent whose model is a mock that
 * needs a key. `mounted` reaches the server through the app's reverse proxy. In the page, `loopscope` is the module.
 */
export async function embedded(t, script, body, { agent, mounted, fragment, args = [], ...options } = {}) {
  const [service, app] = await Promise.all([mock(script), host(t)]);
  const agents = { test: { name: "test", instructions: "Help.", model: { ...service.model, api_key: "${MODEL_KEY}" }, ...agent } };
  const server = await copy(t, { dir: folder(agents), args: ["--allow-origin", app.url, ...args] });
  t.after(service.stop);
  const from = mounted ? `${app.url}/loopscope` : server.url;
  const url = `${from}/agents/test.yaml`;
  Object.assign(app, { mount: server, policy: mounted ? policy("'self'") : `${policy(from)} ${from.replace("http", "ws")}` });
  const head = `<!doctype html><html lang="en"><title>App</title><meta name="color-scheme" content="light dark">`;
  app.pages["/"] = `${head}<script type="module" src="${from}/loopscope.js"></script>${body.replaceAll("AGENT", url)}`;
  const before = async (page) => {
    await page.context().addCookies([{ name: "user", value: "ada", url: app.url }]);
    await options.before?.(page);
  };
  const tab = await open(t, `${app.url}/${fragment ?? (mounted ? "" : `#token=${server.token}`)}`, { ...options, before });
  await tab.page.evaluate(async (from) => void (globalThis.loopscope = await import(`${from}/loopscope.js`)), from);
  const sent = async (count) => (await service.received("/v1/chat", count)).json;
  return { service, server, app, url, sent, ...tab };
}

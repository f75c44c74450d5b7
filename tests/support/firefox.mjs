// Drives a stock Firefox, which is found on PATH or named by FIREFOX, over WebDriver BiDi. Playwright needs its own build.

import assert from "node:assert/strict";
import { after } from "node:test";
import { launch } from "puppeteer-core";
import { onPath, PATIENCE, shotPath } from "./browser.mjs";

const executablePath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");

/** For a test's options. CI skips nothing. */
export const skip = !process.env.CI && !executablePath && "Firefox is not on PATH, and FIREFOX is not set";

/** No background connections. The tests use IP addresses, so no name needs looking up. */
const extraPrefsFirefox = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
};

let launched;
after(async () => (await launched)?.close());

/** Opens `url` in a clean profile. The test fails if the page throws or breaks its CSP. */
export async function open(t, url, viewport = { width: 1440, height: 900 }) {
  assert.ok(executablePath, "Firefox is not on PATH, and FIREFOX is not set");
  launched ??= launch({ browser: "firefox", executablePath, extraPrefsFirefox, timeout: 3 * PATIENCE });
  const profile = await (await launched).createBrowserContext();
  const page = await profile.newPage();
  page.setDefaultTimeout(PATIENCE);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content-Security-Policy|panicked/.test(message.text()) && errors.push(message.text()));
  t.after(async () => {
    await profile.close();
    assert.deepEqual(errors, []);
  });
  await page.setViewport(viewport);
  await page.evaluateOnNewDocument(() => addEventListener("securitypolicyviolation", (event) => console.error("Content-Security-Policy", event.violatedDirective, event.blockedURI)));
  await page.goto(url);
  return playground(page);
}

/** Runs in the page. The first visible match of `css`, in the page or its `<loop-scope>`, whose name or text has `text`. */
function search(css, text, exact) {
  const roots = [document, document.querySelector("loop-scope")?.shadowRoot];
  const name = (element) => element.ariaLabel ?? element.labels?.[0]?.innerText.split("\n")[0] ?? element.innerText;
  const fits = (element) => (exact ? name(element).trim() === text : element.innerText.toLowerCase().includes(text.toLowerCase()));
  return roots.flatMap((root) => [...(root?.querySelectorAll(css) ?? [])]).find((element) => element.checkVisibility() && fits(element));
}

function playground(page) {
  /** A locator tries again if the element is drawn anew before it can act. */
  const find = (css, text, exact = false) => page.locator(new Function(`return (${search})(...${JSON.stringify([css, text, exact])})`));
  const explained = (what, action) => action.catch((cause) => Promise.reject(new Error(`Waited for ${what}`, { cause })));
  const control = (name) => find("button, a, input, textarea", name, true);
  const click = (name) => explained(name, control(name).click());
  const see = (text, css = "body, .chat") => explained(`${text} in ${css}`, find(css, text).waitHandle());
  async function press(...keys) {
    for (const key of keys) await page.keyboard.down(key);
    for (const key of keys.toReversed()) await page.keyboard.up(key);
  }
  /** Replaces a field's text, key by key. */
  async function type(name, text) {
    await click(name);
    await press(process.platform === "darwin" ? "Meta" : "Control", "a");
    await page.keyboard.type(text);
  }
  return {
    page,
    control,
    click,
    see,
    press,
    type,
    node: (text) => find("[role=option]", text),
    done: () => see("✓ Done", "[role=option]"),
    send: (text) => type("Message", `${text}\n`),
    shot: (name) => page.screenshot({ path: shotPath(`firefox-${name}`) }),
  };
}

// Times what a user does in a page that is already open.

import { launch } from "./measure.mjs";

export async function openPage(url) {
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return { page, close: () => browser.close() };
}

/** Prints the time from `act` until `shown` is in the page and painted, and the longest task meanwhile. */
export async function timed(page, name, act, shown) {
  await page.evaluate(() => {
    const tasks = [];
    const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
    observer.observe({ type: "longtask" });
    const start = new Promise((done) => ["click", "change"].forEach((type) => addEventListener(type, () => done(performance.now()), true)));
    globalThis.until = async ([selector, text = ""]) => {
      const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      const began = await start;
      while (![...document.querySelectorAll(selector)].some((element) => element.textContent.includes(text))) await frame();
      await frame();
      const longest = Math.max(0, ...[...tasks, ...observer.takeRecords()].map(({ duration }) => duration));
      observer.disconnect();
      return `${Math.round(performance.now() - began)} ms, longest task ${longest || "under 50"} ms`;
    };
  });
  const [figures] = await Promise.all([page.evaluate((shown) => globalThis.until(shown), shown), act()]);
  console.log(`${name}: ${figures}`);
}

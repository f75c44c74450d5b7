// Checks a screen with axe.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Colours don't depend on the width, nor the layout on the colours, so two looks cover all four. */
const LOOKS = [
  { colorScheme: "dark", width: 360, height: 740 },
  { colorScheme: "light", width: 1440, height: 900 },
];

/** Runs in the page. What axe finds, and a part that is hidden or makes the page scroll sideways. */
async function faults(css) {
  // The canvas draws its rows a frame after it learns its size.
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
  const part = document.querySelector(css);
  if (!part.checkVisibility()) return ["It is hidden"];
  const { violations } = await globalThis.axe.run(part, { preload: false, resultTypes: ["violations"], rules: { "target-size": { enabled: true } } });
  const found = violations.filter(({ impact }) => ["serious", "critical"].includes(impact)).flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 120)} ${failureSummary.replace(/\s+/g, " ").slice(0, 200)}`));
  const wide = [document.documentElement, part].filter((it) => it.scrollWidth > it.clientWidth + 1);
  return [...found, ...wide.map(({ localName }) => `<${localName}> scrolls sideways`)];
}

/**
 * Gives `check(text, css, pane)`, which waits for `text` in the part `css` and checks that part on a dark phone and
 * on a wide, light screen. `pane` is the playground's pane that a phone must show. The test fails at its end, with all that was found.
 */
export function audit(t, page) {
  const found = new Map();
  t.after(() => assert.deepEqual([...found].map(([fault, where]) => `${where}: ${fault}`), []));
  return async (text, css = "html", pane) => {
    await page.locator(css).getByText(text).filter({ visible: true }).first().waitFor();
    if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
    for (const { colorScheme, ...size } of LOOKS) {
      await Promise.all([page.emulateMedia({ colorScheme, reducedMotion: "reduce" }), page.setViewportSize(size)]);
      if (pane) await page.locator(".panes").getByText(pane).dispatchEvent("click");
      for (const fault of await page.evaluate(faults, css)) if (!found.has(fault)) found.set(fault, `${text} (${colorScheme})`);
    }
  };
}

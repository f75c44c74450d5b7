// Works a page with keys alone, as someone without a pointer does. Nothing here clicks or calls `focus()`.

import assert from "node:assert/strict";

const MOST_PRESSES = 300;

/** Runs in the page. The key that brings the focus nearer to `target`, or null once it is there or `target` is gone. */
function nextKey(target) {
  if (!target.isConnected) return null;
  let focused = document.activeElement;
  while (focused.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  const chosen = focused.getAttribute("aria-activedescendant");
  const current = (chosen && focused.getRootNode().getElementById(chosen)) || focused;
  if (current === target || focused === target) return null;

  const hosts = (node) => (node ? [node, ...hosts(node.getRootNode().host)] : []);
  const pairs = hosts(current).flatMap((from) => hosts(target).map((to) => [from, to]));
  const [from, to] = pairs.find(([a, b]) => a.getRootNode() === b.getRootNode());
  const back = from.compareDocumentPosition(to) & Node.DOCUMENT_POSITION_PRECEDING;

  // A group of tabs, options or radio buttons is one stop for Tab, and the arrows move within it.
  const group = target.closest("[role=tablist], [role=listbox], [role=radiogroup], [role=menu]");
  const radios = target.type === "radio" && focused.name === target.name;
  if (radios || (target.tabIndex < 0 && group?.contains(focused))) return back ? "ArrowLeft" : "ArrowRight";
  return back ? "Shift+Tab" : "Tab";
}

/** Presses Tab, Shift+Tab and the arrows until `locator` has the focus, and fails if it never does. */
export async function reach(page, locator) {
  await locator.waitFor();
  // Tab passes over a disabled control.
  await locator.and(page.locator(":not(:disabled)")).waitFor();
  // Finding it anew for each press would be slow, so that is done only to confirm, or once it has been drawn again.
  let element = await locator.elementHandle();
  for (let presses = 0; presses < MOST_PRESSES; presses++) {
    const key = await element.evaluate(nextKey);
    if (key) await page.keyboard.press(key);
    else if (await locator.evaluate((now, known) => now === known, element)) return;
    else element = await locator.elementHandle();
  }
  assert.fail(`The keyboard doesn't reach ${locator}`);
}

/** Reaches a control and works it: Space for a checkbox or a radio button, and Enter for any other. */
export async function activate(page, locator) {
  await reach(page, locator);
  const ticks = await locator.evaluate((control) => control.matches("[type=checkbox], [type=radio], [role=checkbox], [role=switch]"));
  await page.keyboard.press(ticks ? "Space" : "Enter");
}

/** Reaches a field and replaces its text. */
export async function type(page, locator, text) {
  await reach(page, locator);
  await page.keyboard.press("ControlOrMeta+A");
  await (text ? page.keyboard.insertText(text) : page.keyboard.press("Delete"));
}

/** Runs in the page before its own scripts. The run's clock starts at the first key or pointer press. */
export function probe({ ready, loaded = ready, marker }) {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const roots = [document];
  const tests = new Set();
  const changes = new MutationObserver((records) => tests.forEach((test) => test(records)));
  const observe = (root) => changes.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["disabled"] });
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    if (this.localName === "loop-scope") observe(roots[roots.push(root) - 1]);
    return root;
  };
  observe(document);
  const when = (holds) =>
    new Promise((done) => {
      const test = (records) => holds(records) && tests.delete(test) && done(painted());
      tests.add(test);
    });
  const appears = (selector) => when(() => roots.some((root) => root.querySelector(selector)));
  const foreign = [];
  new PerformanceObserver((list) => {
    for (const { name } of list.getEntries()) if (/^https?:/.test(name) && new URL(name).hostname !== "127.0.0.1") foreign.push(name);
  }).observe({ type: "resource" });

  async function watch() {
    const start = await new Promise((done) => {
      for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => done(performance.now()), { capture: true, once: true });
    });
    const tasks = [];
    const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
    observer.observe({ type: "longtask" });
    let [last, worstFrameGapMs, end] = [start, 0, 0];
    requestAnimationFrame(function frame() {
      const now = performance.now();
      worstFrameGapMs = Math.max(worstFrameGapMs, now - last);
      last = now;
      if (!end) requestAnimationFrame(frame);
    });
    // Looks only at what changed, so the probe's cost does not grow with the page.
    const has = (node) => node.textContent.includes(marker);
    end = await when((records) => records.some((r) => (r.type === "characterData" ? has(r.target) : [...r.addedNodes].some(has))));
    const long = [...tasks, ...observer.takeRecords()].map((task) => task.duration);
    return {
      wallMs: end - start,
      longestTaskMs: Math.max(0, ...long),
      worstFrameGapMs: Math.max(worstFrameGapMs, end - last),
    };
  }
  globalThis.probe = { usable: appears(ready), loaded: appears(loaded), roots, watch, foreign };
}

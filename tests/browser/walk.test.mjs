// A seeded random walk. WALK_STEPS and WALK_SEED make it longer, or another.
import assert from "node:assert/strict";
import { faults, onPage } from "./harness.mjs";
import { SCREENS, address, settle } from "./support.mjs";

const STEPS = Number(process.env.WALK_STEPS ?? 30);
const TEXTS = ["0", "1", "-1", "1e6", "-1e6", "1e-6", "0,5", "1,000", "3", "", "x", "1e999", "0.999"];
const SIZES = [[360, 740], [768, 1024], [1280, 600], [1920, 1080]];

/** Waits for a provisional or a final figure. */
async function waitForFirstResult(tab) {
  await tab.waitForSelector("canvas", { state: "attached" });
  await tab.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  await tab.waitForFunction(() => !document.querySelector(".figure[data-stale]"), null, { timeout: 120_000 });
}

const listReadouts = (tab) => tab.locator(".tables data").evaluateAll((all) => all.map((data) => `${data.dataset.name}=${data.value}`));

function createWalker(tab, seed, [waitForFigure, readState]) {
  let state = seed;
  const below = (count) => (state = (state * 48271) % 2147483647) % count;
  const pick = (items) => items[below(items.length)];
  const withAny = async (selector, act) => {
    const found = await tab.locator(`${selector} >> visible=true`).all();
    if (found.length) await act(pick(found));
  };
  const slide = () => withAny("input[type=range]", (slider) => slider.press(pick(["Home", "End", "ArrowLeft", "ArrowRight"])));
  const survives = (leave) => async () => {
    const before = await readState(tab);
    await address(tab);
    await leave();
    await waitForFigure(tab);
    assert.deepEqual(await readState(tab), before);
  };
  const moves = [
    slide,
    slide,
    slide,
    () => withAny("main input[type=text]", (field) => field.fill(pick(TEXTS)).then(() => field.press("Enter"))),
    () => withAny("main select", async (menu) => menu.selectOption({ index: below(await menu.locator("option:not([hidden])").count()) })),
    () => tab.keyboard.press("Control+z"),
    () => withAny(".tabs button", (button) => button.press("Enter")),
    () => withAny(".tools button", (button) => button.press("Enter")),
    () => withAny("main summary", (fold) => fold.press("Enter")),
    () => withAny(".extras button:not(.play, [data-carry], :text('Save'))", (button) => button.press("Enter")),
    () => tab.setViewportSize((([width, height]) => ({ width, height }))(pick(SIZES))),
    survives(() => tab.reload()),
    survives(async () => {
      await tab.evaluate(() => (location.hash = "#/lesson/subjects"));
      await waitForFigure(tab);
      await tab.goBack();
    }),
  ];
  return () => pick(moves)();
}

for (const [index, screen] of SCREENS.entries()) {
  onPage(`a random walk on ${screen} breaks nothing and loses nothing`, `#/${screen}`, async (tab) => {
    // Pathway can refine a fit for minutes at extreme settings, so its walk interrupts the fits and compares links.
    const [waitForFigure, readState] = screen === "pathway" ? [waitForFirstResult, address] : [settle, listReadouts];
    const step = createWalker(tab, 7919 * (index + 1) + Number(process.env.WALK_SEED ?? 0), [waitForFigure, readState]);
    for (let count = 0; count < STEPS; count++) {
      await step();
      await waitForFigure(tab);
      assert.deepEqual(await faults(tab), [], tab.url());
    }
  });
}

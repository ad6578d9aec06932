// One browser for each file of tests, and a fresh tab for each test.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PROJECTOR, launch, visit } from "./support.mjs";

export const browser = await launch();
after(() => browser.close());

/** A test in a tab at `link`. It also fails if the page throws. */
export function onPage(name, link, check, device = PROJECTOR) {
  test(name, async () => {
    const tab = await browser.newPage(device);
    const errors = [];
    tab.on("pageerror", (error) => errors.push(error.message));
    try {
      await visit(tab, link);
      await check(tab);
      assert.deepEqual(errors, []);
    } finally {
      await tab.context().close();
    }
  });
}

export function assertClose(actual, expected, tolerance = 1e-9) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/** What is wrong with the page as it stands, whatever its state. */
export const faults = (tab) =>
  tab.evaluate(() => {
    const canvas = document.querySelector(".figure canvas");
    const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    return [
      document.getElementById("failure") && "it has stopped",
      document.querySelector(".lab").innerHTML.includes("NaN") && "it shows NaN",
      pixels.every((pixel) => pixel === pixels[0]) && "the figure is blank",
      document.documentElement.scrollWidth > innerWidth && "it scrolls sideways",
    ].filter(Boolean);
  });

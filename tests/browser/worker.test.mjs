import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertClose, onPage } from "./harness.mjs";
import { address, alertText, confirmImport, paste, press, readout, settle, type } from "./support.mjs";

const LONG_FIT = "#/clearance?count=200&samples=10&route=oral&omega_v=0.3&panel=leave-one-out";

onPage("a newer link cancels a long fit", "#/clearance", async (tab) => {
  const expected = await readout(tab, "mu.mean");
  const wasBusy = await tab.evaluate(async (link) => {
    location.hash = link;
    await new Promise((resolve) => addEventListener("hashchange", () => setTimeout(resolve), { once: true }));
    const isBusy = Boolean(document.querySelector("[aria-busy=true]"));
    location.hash = "#/clearance";
    return isBusy;
  }, LONG_FIT);
  assert.ok(wasBusy);
  await settle(tab);
  assert.equal(await readout(tab, "mu.mean"), expected);
});

const FAILURES = {
  "cannot be created": () => {
    window.Worker = function () {
      throw new Error("no worker");
    };
  },
  crashes: () => {
    const url = URL.createObjectURL(new Blob(["throw new Error('crash')"]));
    window.Worker = window.Worker.bind(null, url);
  },
};

for (const [name, breakWorker] of Object.entries(FAILURES)) {
  onPage(`if the worker ${name}, the page says so, keeps its state and recovers`, "#/shrinkage", async (tab) => {
    const originalWorker = await tab.evaluateHandle(() => window.Worker);
    await tab.evaluate(breakWorker);
    await tab.evaluate(() => (location.hash = "#/pathway?count=40&top_exposure=77"));
    await tab.getByText("The background computation has failed").first().waitFor();
    assert.match(await address(tab), /count=40&top_exposure=77/);
    await tab.evaluate((original) => void (window.Worker = original), originalWorker);
    await type(tab, "count", "12");
    await settle(tab);
    assertClose(await readout(tab, "mu.emax.median"), 80, 20);
  });
}

onPage("a joint fit gives the same numbers after an edit is undone, and after a reload", "#/pathway", async (tab) => {
  await paste(tab, readFileSync(new URL("../fixtures/r-data/PBG.csv", import.meta.url), "utf8"));
  await confirmImport(tab);
  assert.equal(await alertText(tab), "");
  const expected = await readout(tab, "mu.ec50.median");
  assertClose(expected, 63, 6);
  await type(tab, "slope_sd", "0.02");
  await settle(tab);
  assert.ok(Math.abs(await readout(tab, "slope.median")) < 0.1);
  await press(tab, "Undo");
  await settle(tab);
  assert.equal(await readout(tab, "mu.ec50.median"), expected);
  await address(tab);
  await tab.reload();
  await settle(tab);
  assert.equal(await readout(tab, "mu.ec50.median"), expected);
});

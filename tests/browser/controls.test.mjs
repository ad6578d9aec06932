import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertClose, onPage } from "./harness.mjs";
import { PAGE, PHONE, PROJECTOR, address, alertText, field, press, readout, revealControl, serve, settle, topRing, type } from "./support.mjs";

const WORKED_MEAN = (16 * 0.4 + 25 * 0.05) / 41;
const picture = (tab) => tab.locator("canvas").evaluate((canvas) => canvas.toDataURL());

onPage("a first visit opens on the worked example", "", async (tab) => {
  assertClose(await readout(tab, "posterior.mean"), WORKED_MEAN);
});

onPage("a slider redraws before the next frame, on still axes", "#/shrinkage", async (tab) => {
  const changed = await tab.locator("[data-param=y]").evaluate(async (slider) => {
    const look = () => [document.querySelector("canvas").toDataURL(), document.querySelector(".figure svg").outerHTML];
    const before = look();
    slider.value = slider.max;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise(requestAnimationFrame);
    return look().map((now, index) => now !== before[index]);
  });
  assert.deepEqual(changed, [true, false]);
  const y = Number(await field(tab, "y").inputValue());
  assertClose(await readout(tab, "posterior.mean"), (16 * y + 1.25) / 41);
});

onPage("a refused number is named, and the last good state stays", "#/shrinkage", async (tab) => {
  await type(tab, "s", "1,000");
  assert.match(await alertText(tab), /Standard error.*“1,000”/);
  assert.equal(await field(tab, "s").inputValue(), "1,000");
  assertClose(await readout(tab, "posterior.mean"), WORKED_MEAN);
  await type(tab, "s", "0,2");
  assert.equal(await alertText(tab), "");
  assertClose(await readout(tab, "posterior.mean"), 0.225);
});

onPage("a slider ends where it would conflict with another", "#/commensurate?link=spike-slab", async (tab) => {
  await revealControl(tab, "slab_lo");
  const slider = tab.locator("[data-param=slab_lo]");
  const before = await slider.inputValue();
  await slider.press("End");
  await settle(tab);
  assert.equal(await alertText(tab), "");
  assert.notEqual(await slider.inputValue(), before);
  assert.match(await address(tab), /slab_lo=1\.9\d*&slab_hi=2&/);
});

onPage("a drag of a curve is one undo", "#/shrinkage", async (tab) => {
  const { x, y } = await topRing(tab);
  await tab.mouse.move(x, y);
  await tab.mouse.down();
  await tab.mouse.move(x - 120, y, { steps: 6 });
  await tab.mouse.up();
  assert.ok(Number(await field(tab, "mu").inputValue()) < -0.1);
  await tab.keyboard.press("Control+z");
  await settle(tab);
  assertClose(await readout(tab, "posterior.mean"), WORKED_MEAN);
});

onPage("a finger drags a curve without scrolling the page", "#/shrinkage", async (tab) => {
  const { x, y } = await topRing(tab);
  const session = await tab.context().newCDPSession(tab);
  const touch = (type, touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
  await touch("touchStart", [{ x, y }]);
  for (const step of [1, 2, 3]) await touch("touchMove", [{ x: x - 15 * step, y: y - 15 * step }]);
  await touch("touchEnd", []);
  await settle(tab);
  assert.ok(Number(await field(tab, "mu").inputValue()) < -0.1);
  assert.equal(await tab.evaluate(() => scrollY), 0);
}, PHONE);

onPage("hide, pin and reset each change the figure and the link", "#/shrinkage", async (tab) => {
  const start = await picture(tab);
  await press(tab, "Prior");
  assert.notEqual(await picture(tab), start);
  await press(tab, "Pin");
  await type(tab, "y", "1");
  assert.match(await address(tab), /y=1&.*hide=prior&pin=y%3D0.4/);
  await press(tab, "Reset");
  assert.equal(await picture(tab), start);
});

onPage("only the controls in use show", "#/commensurate", async (tab) => {
  await tab.locator("select[name=link]").selectOption("gamma");
  await tab.locator("[data-param=shape]").waitFor();
  assert.equal(await tab.locator("[data-param=kappa]").count(), 0);
});

onPage("the address follows the controls, no oftener than every 400 ms", "#/shrinkage", async (tab) => {
  await tab.evaluate(() => {
    const write = history.replaceState.bind(history);
    window.writes = [];
    history.replaceState = (...parts) => (window.writes.push(performance.now()), write(...parts));
  });
  for (let moves = 0; moves < 8; moves++) await tab.locator("[data-param=y]").press("ArrowRight", { delay: 170 });
  await tab.getByRole("button", { name: "Sweep Cohort estimate y" }).click();
  await tab.waitForFunction(() => {
    const slider = document.querySelector("[data-param=y]");
    return [slider.min, slider.max].includes(slider.value);
  });
  assert.ok((await address(tab)).includes(`y=${await field(tab, "y").inputValue()}&`));
  const writes = await tab.evaluate(() => window.writes);
  assert.ok(writes.length > 1 && writes.slice(1).every((time, index) => time - writes[index] >= 400), String(writes));
});

onPage("no sweep is offered when motion is reduced", "#/shrinkage", async (tab) => {
  assert.equal(await tab.getByRole("button", { name: /^Sweep/ }).count(), 0);
}, { ...PROJECTOR, reducedMotion: "reduce" });

onPage("each screen remembers its state, and Back returns to it", "#/shrinkage", async (tab) => {
  await type(tab, "y", "0.9");
  await tab.getByRole("link", { name: "Mixture" }).click();
  await type(tab, "w", "0.5");
  await tab.goBack();
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.9");
  await tab.getByRole("link", { name: "Mixture" }).click();
  assert.equal(await field(tab, "w").inputValue(), "0.5");
});

onPage("a scenario is carried to Compare", "#/shrinkage", async (tab) => {
  await press(tab, "Compare five approaches on these data");
  await tab.locator('data[data-name="commensurate.mean"]').first().waitFor({ state: "attached" });
  assertClose(await readout(tab, "commensurate.mean"), WORKED_MEAN);
});

onPage("a bad link opens the rest under an alert", "#/shrinkage?s=-1&mu=0.4", async (tab) => {
  assert.match(await alertText(tab), /Standard error.*out of range/);
  assertClose(await readout(tab, "posterior.mean"), 0.4);
});

onPage("a held arrow key is one undo", "#/shrinkage", async (tab) => {
  await tab.locator("[data-param=y]").focus();
  for (let repeats = 0; repeats < 12; repeats++) await tab.keyboard.down("ArrowRight");
  await tab.keyboard.up("ArrowRight");
  await press(tab, "Undo");
  assertClose(await readout(tab, "posterior.mean"), WORKED_MEAN);
});

onPage("after any typing, dragging and Ctrl+Z, every field agrees with the figure", "#/shrinkage", async (tab) => {
  const dragRing = async () => {
    const { x, y } = await topRing(tab);
    await tab.mouse.move(x, y);
    await tab.mouse.down();
    await tab.mouse.move(x - 30, y, { steps: 2 });
    await tab.mouse.up();
  };
  let seed = 11;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const key = () => ["y", "s", "mu", "tau"][below(4)];
  const undo = () => tab.keyboard.press("Control+z");
  const moves = [() => type(tab, key(), `0.${1 + below(8)}`), () => tab.locator(`[data-param=${key()}]`).press("ArrowRight"), dragRing, undo, undo];
  for (let step = 0; step < 50; step++) {
    await moves[below(moves.length)]();
    await settle(tab);
    const [y, s, mu, tau] = await Promise.all(["y", "s", "mu", "tau"].map(async (name) => Number(await field(tab, name).inputValue())));
    assertClose(await readout(tab, "posterior.mean"), (y * tau ** 2 + mu * s ** 2) / (s ** 2 + tau ** 2));
  }
});

onPage("the last edits, and the other screens, outlast a reload and Back", "#/mixture", async (tab) => {
  await type(tab, "w", "50%");
  await press(tab, "Compare five approaches on these data");
  const twoEdits = (...texts) =>
    field(tab, "y").evaluate((input, all) => {
      for (input.value of all) for (const name of ["input", "change"]) input.dispatchEvent(new Event(name, { bubbles: true }));
    }, texts);
  await twoEdits("0.1", "0.2");
  await tab.reload();
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.2");
  await twoEdits("0.3", "0.4");
  await tab.goBack();
  await tab.goForward();
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.4");
  await tab.reload();
  await tab.getByRole("link", { name: "Mixture" }).click();
  await settle(tab);
  assert.equal(await field(tab, "w").inputValue(), "0.5");
});

onPage("a pending edit is not written to the history entry that follows it", "#/shrinkage", async (tab) => {
  await field(tab, "y").evaluate((input) => {
    for (input.value of ["0.1", "0.2"]) for (const name of ["input", "change"]) input.dispatchEvent(new Event(name, { bubbles: true }));
    location.hash = "#/mixture";
    // A click on a link flushes the pending write, here before the hashchange event.
    const link = document.querySelector("a[href^='#/']");
    link.addEventListener("click", (event) => event.preventDefault(), { once: true });
    link.click();
  });
  await tab.waitForFunction(() => document.querySelector("[data-param=w]"));
  await tab.goBack();
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.2");
});

onPage("a warning's action is one click", "#/cohorts?est=128&est=135&se=2&se=3", async (tab) => {
  await press(tab, "Set μ’s prior from the data");
  assertClose(await readout(tab, "mu.mean"), 131, 1);
});

onPage("an edit outlasts a slow reload, during which the address changes", "", async (tab) => {
  const { origin } = await serve({ "/": readFileSync(PAGE, "utf8") });
  await tab.goto(`${origin}/#/shrinkage`);
  await settle(tab);
  await tab.route(`${origin}/`, (route) => setTimeout(() => route.continue(), 1000));
  const reloaded = tab.waitForEvent("load");
  await field(tab, "y").evaluate((input) => {
    for (input.value of ["0.1", "0.2"]) for (const name of ["input", "change"]) input.dispatchEvent(new Event(name, { bubbles: true }));
    location.reload();
  });
  await reloaded;
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.2");
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { faults, onPage } from "./harness.mjs";
import { PAGE, PHONE, address, alertText, field, press, serve, settle, type } from "./support.mjs";

const getStepPosition = async (tab) => (await tab.locator(".steps .note").innerText()).split(" of ").map(Number);

for (const [lesson, width, height] of ["cohorts", "robust", "subjects", "pathway", "trials", "exercises"].flatMap((name) => [[name, 1280, 600], [name, 1024, 768]])) {
  onPage(`PageDown alone walks “${lesson}” at ${width} px, and no step needs scrolling`, `#/lesson/${lesson}?view=present`, async (tab) => {
    const [, count] = await getStepPosition(tab);
    const overfull = [];
    for (let step = 1; step <= count; step++) {
      assert.deepEqual([await getStepPosition(tab), await alertText(tab), await faults(tab)], [[step, count], "", []]);
      const overflows = (boxes) => boxes.some((box) => box.scrollHeight > box.clientHeight + 1);
      if (await tab.locator("html, .scrolled, .words, .warnings").evaluateAll(overflows)) overfull.push(step);
      await tab.keyboard.press("PageDown");
      await settle(tab);
    }
    assert.deepEqual(overfull, []);
  }, { viewport: { width, height } });
}

onPage("the clicker works from a slider, and going back restores the step", "#/lesson/exercises?step=1", async (tab) => {
  const slider = tab.locator("input[type=range]").first();
  const start = await slider.getAttribute("aria-valuetext");
  await slider.press("End");
  assert.notEqual(await slider.getAttribute("aria-valuetext"), start);
  await slider.press("PageDown");
  assert.match(await address(tab), /^#\/lesson\/exercises\?step=posterior-mean-answer/);
  await tab.keyboard.press("PageUp");
  await settle(tab);
  assert.equal(await slider.getAttribute("aria-valuetext"), start);
});

onPage("an exercise is checked by the model, with a hint that fits", "#/lesson/exercises?step=1", async (tab) => {
  while (!(await tab.getByText("Check my answer").count()) || !(await field(tab, "tau").count())) await press(tab, "Next");
  const replies = [];
  for (const tau of ["0.1", "0.6", "0.25"]) {
    await type(tab, "tau", tau);
    await press(tab, "Check my answer");
    replies.push(await tab.locator(".reply").innerText());
  }
  assert.deepEqual(replies.map((reply) => reply.split(".")[0]), ["Not yet", "Not yet", "Yes"]);
  assert.notEqual(replies[0], replies[1]);
});

onPage("an unknown step opens the nearest, under an alert", "#/lesson/subjects?step=999", async (tab) => {
  assert.match(await alertText(tab), /no step “999”/);
  const [step, count] = await getStepPosition(tab);
  assert.equal(step, count);
});

onPage("an embedded page passes the clicker on to a reveal.js deck", "", async (tab) => {
  const reveal = (name) => readFileSync(new URL(`../../node_modules/reveal.js/dist/${name}`, import.meta.url));
  const pageServer = await serve({ "/": readFileSync(PAGE) });
  const deck = await serve({
    "/reveal.js": reveal("reveal.js"),
    "/reveal.css": reveal("reveal.css"),
    "/": `<!doctype html><link rel="stylesheet" href="reveal.css"><div class="reveal"><div class="slides"><section>Before</section>
      <section><iframe src="${pageServer.origin}/#/shrinkage?view=embed" width="960" height="540"></iframe></section>
      <section>After</section><section><iframe src="${pageServer.origin}/#/lesson/cohorts?step=precisions&view=embed" width="960" height="540"></iframe></section>
      <section>Later</section><section>Last</section></div></div><script src="reveal.js"></script><script>Reveal.initialize({ transition: "none" })</script>`,
  });
  await tab.goto(deck.origin);
  await tab.waitForFunction(() => window.Reveal.isReady());
  for (const [key, slide] of [["PageDown", 2], ["PageUp", 0]]) {
    await tab.evaluate(() => window.Reveal.slide(1));
    const frame = tab.frameLocator("iframe >> nth=0");
    await frame.locator("[data-param=y]").press(key);
    await tab.waitForFunction((wanted) => window.Reveal.getIndices().h === wanted, slide);
    assert.equal(await frame.locator("input[name=y]").inputValue(), "0.4");
  }
  await tab.evaluate(() => window.Reveal.slide(3));
  await tab.frameLocator("iframe >> nth=1").locator("[data-param]").first().focus();
  await tab.evaluate(() => window.Reveal.slide(4));
  await tab.waitForTimeout(100);
  await tab.keyboard.press("PageDown");
  await tab.waitForFunction(() => window.Reveal.getIndices().h === 5);
});

onPage("unentered text stays with its step, and Back goes back one step", "#/lesson/cohorts?step=precisions", async (tab) => {
  await field(tab, "s").fill("0.9");
  await tab.keyboard.press("PageDown");
  assert.equal(await address(tab), "#/lesson/cohorts?step=your-turn");
  await tab.goBack();
  await settle(tab);
  assert.equal(await field(tab, "s").inputValue(), "0.9");
});

onPage("a report neither steps nor gives an answer away", "#/lesson/exercises?step=1&view=report", async (tab) => {
  await tab.keyboard.press("PageDown");
  assert.match(await tab.locator(".report").innerText(), /would give the answer away/);
});

onPage("an alert leaves Back and Next free on a phone", "#/lesson/cohorts?step=precisions", async (tab) => {
  await type(tab, "s", "x");
  await press(tab, "Next");
  assert.equal((await getStepPosition(tab))[0], 10);
}, PHONE);

const picture = (tab) => tab.locator("canvas").evaluate((canvas) => canvas.toDataURL());

onPage("a glide ends on the step's own picture, and then nothing runs", "#/lesson/cohorts?step=surprise-answer", async (tab) => {
  const rested = await picture(tab);
  await tab.keyboard.press("PageUp");
  await tab.waitForTimeout(500);
  await tab.evaluate(() => {
    const request = window.requestAnimationFrame;
    window.framesAsked = 0;
    window.requestAnimationFrame = (run) => (window.framesAsked++, request(run));
  });
  await tab.keyboard.press("PageDown");
  await tab.waitForTimeout(700);
  const asked = await tab.evaluate("framesAsked");
  await tab.waitForTimeout(200);
  assert.deepEqual([asked > 0, await tab.evaluate("framesAsked"), (await picture(tab)) === rested], [true, asked, true]);
});

onPage("a press during a run of trials stops it at a state that its link holds", "#/compare?panel=trials", async (tab) => {
  await tab.getByRole("button", { name: "Run 1,000" }).click();
  await tab.keyboard.press("Shift");
  const link = await address(tab);
  const runs = await field(tab, "runs").inputValue();
  assert.match(link, new RegExp(`runs=${runs}&`));
  await tab.waitForTimeout(300);
  assert.equal(await field(tab, "runs").inputValue(), runs);
});

onPage("an answer that was never checked still counts, and is shown on return", "#/lesson/exercises?step=enough-power&n_control=24", async (tab) => {
  for (const key of ["PageDown", "PageUp"]) {
    await tab.keyboard.press(key);
    await settle(tab);
  }
  assert.match(await tab.locator(".marking").innerText(), /You solved this: .*24/);
});

// The page, in Chromium. `node benches/page.mjs [panels|harder|drag|waits|lessons|teaching|joint|pathway|dosing|counts|hierarchies|memory]…` runs some parts alone.
import { readFileSync } from "node:fs";
import { PAGE, PROJECTOR, launch, panelLinks, press, settle, topRing, visit } from "../tests/browser/support.mjs";

/** @typedef {import("playwright-core").Page} Tab */

const MOVES = 20;
const browser = await launch();
const tab = await browser.newPage(PROJECTOR);
tab.setDefaultTimeout(180_000);
const session = await tab.context().newCDPSession(tab);
await session.send("Performance.enable", { timeDomain: "threadTicks" });

const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const metric = async (/** @type {string} */ metricName) =>
  (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === metricName)?.value ?? NaN;
const wasmMegabytes = () => tab.evaluate(() => (window.borrowingLabMemory.buffer.byteLength + window.borrowingLabWorkerBytes) / 2 ** 20);

/** @param {number} count @param {(row: number) => string} row */
const rows = (count, row) => Array.from({ length: count }, (_, index) => row(index)).join("&");
const cohorts = (/** @type {number} */ count) =>
  rows(count, (row) => `est=${(0.4 * Math.sin(2.4 * row)).toFixed(3)}&se=${(0.2 + 0.1 * Math.cos(row)).toFixed(3)}&x=${row % 17}`);

/** The main thread's CPU for each of the `MOVES` moves that `act` makes. @param {() => Promise<unknown>} act */
async function cpuPerMove(act) {
  const before = await metric("TaskDuration");
  await act();
  await settle(tab);
  return (1000 * ((await metric("TaskDuration")) - before)) / MOVES;
}

/** Runs in the page: takes a slider to its far end, and back in the last move. @param {HTMLInputElement} slider @param {number} moves */
async function slide(slider, moves) {
  const start = slider.valueAsNumber;
  const end = 2 * start < Number(slider.max) ? Number(slider.max) : 0;
  for (let move = 1; move <= moves; move++) {
    slider.valueAsNumber = start + ((end - start) * (move % moves)) / (moves - 1);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  }
}

/** The costliest slider, measured twice more, since the highest of many noisy figures reads too high. */
async function slowestSlider() {
  const sliders = await tab.locator("input[type=range]:visible").all();
  const cost = (/** @type {number} */ index) => cpuPerMove(() => sliders[index].evaluate(slide, MOVES));
  await cost(0);
  const costs = [];
  for (const index of sliders.keys()) costs.push(await cost(index));
  const worst = costs.indexOf(Math.max(...costs));
  return { key: await sliders[worst].getAttribute("data-param"), ms: median([costs[worst], await cost(worst), await cost(worst)]) };
}

/** The floor is the noisiest figure, so it is the median of one reading beside each link. @param {string[]} links */
async function timeSliders(links) {
  const [floors, results] = /** @type {[number[], {link: string, key: string | null, ms: number}[]]} */ ([[], []]);
  for (const link of links) {
    await tab.goto(new URL("floor.html", import.meta.url).href);
    floors.push((await slowestSlider()).ms);
    await visit(tab, link);
    results.push({ link, ...(await slowestSlider()) });
  }
  console.log(`floor: ${median(floors).toFixed(1)} ms`);
  for (const { link, key, ms } of results) {
    console.log(`${link.slice(0, 64).padEnd(64)} ${ms.toFixed(1).padStart(5)} ms ${(ms / median(floors)).toFixed(1)} × floor (${key})`);
  }
}

/**
 * Milliseconds from an action until its finished figure has been painted.
 * @param {"link" | "next" | "paste" | "type"} action @param {string} text
 */
const painted = (action, text) =>
  tab.evaluate(async ([action, text]) => {
    const [start, clipboardData] = [performance.now(), new DataTransfer()];
    if (action === "link") {
      location.hash = text;
      await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    } else if (action === "next") {
      dispatchEvent(new KeyboardEvent("keydown", { key: "PageDown" }));
    } else if (action === "paste") {
      clipboardData.setData("text/plain", text);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    } else {
      const area = /** @type {HTMLTextAreaElement} */ (document.querySelector(".editor textarea"));
      area.value += text;
      area.setSelectionRange(area.value.length, area.value.length);
      area.dispatchEvent(new Event("input", { bubbles: true }));
    }
    do await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    while (document.querySelector("[aria-busy=true]"));
    return performance.now() - start;
  }, [action, text]);

/**
 * Moves a slider by one stop. Returns the milliseconds to the first new result and to the final one, and the longest frame.
 * @param {HTMLInputElement} slider
 */
async function timeRefinement(slider) {
  const readOmega = () => document.querySelector("data[data-name='omega.mean'], data[data-name='omega.ec50.median']")?.getAttribute("value");
  const [previousOmega, start] = [readOmega(), performance.now()];
  let [first, longest, frameStart] = [NaN, 0, start];
  slider.stepDown();
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  slider.dispatchEvent(new Event("change", { bubbles: true }));
  do {
    await new Promise((resolve) => setTimeout(resolve));
    const now = performance.now();
    if (Number.isNaN(first) && readOmega() !== previousOmega) first = now - start;
    [longest, frameStart] = [Math.max(longest, now - frameStart), now];
  } while (document.querySelector("[aria-busy=true]"));
  return [first, performance.now() - start, longest];
}

/** Prints the medians of five moves of the slider `key`. @param {string} link @param {string} key */
async function reportRefinement(link, key) {
  await visit(tab, link);
  /** @type {number[][]} */
  const timings = [];
  while (timings.length < 5) timings.push(await tab.locator(`[data-param=${key}]`).evaluate(timeRefinement));
  const [first, final, longest] = [0, 1, 2].map((column) => median(timings.map((timing) => timing[column])).toFixed(0));
  console.log(`${link}: first answer ${first} ms, final ${final} ms, longest frame ${longest} ms`);
}

const opening = (/** @type {string} */ link) => painted("link", link);

/** @type {Record<string, () => Promise<void>>} */
const PARTS = {
  panels: async () => timeSliders(await panelLinks(tab)),

  async harder() {
    const links = await panelLinks(tab);
    const on = (/** @type {string} */ screen, /** @type {string} */ query) =>
      links.filter((link) => link.startsWith(`#/${screen}`)).map((link) => `${link}&${query}`);
    await timeSliders([
      ...on("commensurate", "link=gamma"),
      ...on("commensurate", "link=spike-slab"),
      ...on("mixture", rows(8, (row) => `ref=${row / 5 - 0.5}&sd_borrow=${(row + 1) / 20}`)),
      ...["rmse", "coverage"].map((measure) => `#/compare?panel=repeated&measure=${measure}`),
      ...on("cohorts", `trend=on&tau_prior=half-cauchy&${cohorts(40)}`),
      ...on("subjects", "count=40"),
    ]);
  },

  async drag() {
    await visit(tab, "#/shrinkage");
    const { x, y } = (await topRing(tab)) ?? { x: NaN, y: NaN };
    const thumb = (await tab.locator("[data-param=mu]").boundingBox()) ?? { x: NaN, y: NaN, width: 0, height: 0 };
    const starts = { curve: [x, y], slider: [thumb.x + thumb.width / 2, thumb.y + thumb.height / 2] };
    for (const [name, [left, top]] of Object.entries(starts)) {
      await tab.mouse.move(left, top);
      await tab.mouse.down();
      const costs = [];
      while (costs.length < 7) costs.push(await cpuPerMove(() => tab.mouse.move(left + (costs.length % 2 ? -60 : 60), top, { steps: MOVES })));
      await tab.mouse.up();
      console.log(`dragging a ${name} with the mouse: ${median(costs).toFixed(1)} ms`);
    }
  },

  async waits() {
    await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
    const starts = [];
    while (starts.length < 5) {
      await tab.goto("about:blank");
      await tab.goto(PAGE.href, { waitUntil: "commit" });
      starts.push(Number(await (await tab.waitForFunction(() => document.querySelector("data") && performance.now())).jsonValue()));
    }
    await session.send("Emulation.setCPUThrottlingRate", { rate: 1 });
    console.log(`first figure, CPU slowed 4 times: ${median(starts).toFixed(0)} ms`);

    const large = (await panelLinks(tab)).flatMap((link) => {
      if (link.includes("cohorts")) return [[`${link}, 1,000 cohorts`, `${link}&${cohorts(1000)}`]];
      return link.includes("clearance") ? [[`${link}, 2,000 samples`, `${link}&count=200&samples=10`]] : [];
    });
    for (const [name, link] of large) {
      await visit(tab, "#/shrinkage");
      const opened = await opening(link);
      const scale = link.includes("cohorts") ? "tau_scale" : "omega_scale";
      const move = await cpuPerMove(() => tab.locator(`[data-param=${scale}]`).evaluate(slide, MOVES));
      console.log(`${name}: opens in ${opened.toFixed(0)} ms, ${move.toFixed(0)} ms a move, ${(await wasmMegabytes()).toFixed(1)} MB of wasm`);
    }
  },

  async lessons() {
    const steps = [];
    for (const lesson of ["cohorts", "robust", "subjects", "pathway", "trials", "exercises"]) {
      await visit(tab, `#/lesson/${lesson}`);
      const count = Number((await tab.locator(".steps .note").innerText()).split(" of ")[1]);
      for (let step = 2; step <= count; step++) {
        // A lecturer rests on a step, and meanwhile the page works out the next.
        await tab.waitForTimeout(1000);
        steps.push({ at: `${lesson} ${step}`, ms: await painted("next", "") });
      }
    }
    const slow = steps.filter(({ ms }) => ms > 50).map(({ at, ms }) => `${at}: ${ms.toFixed(0)}`);
    console.log(`a lesson's step: median ${median(steps.map(({ ms }) => ms)).toFixed(0)} ms of ${steps.length}; over 50 ms: ${slow.join(", ")}`);

    const stepped = Array.from({ length: 100 }, (_, step) => `### Step ${step}\n\`\`\`\nshow: cohorts?tau_scale=${step + 1}\n\`\`\`\nIt is {tau.median}, or $\\tau^2$.\n`);
    await visit(tab, "#/shrinkage");
    await painted("paste", `# Long\n${stepped.join("")}`);
    await tab.getByRole("button", { name: "Lessons" }).click();
    await tab.getByText("Write your own").click();
    await tab.getByRole("button", { name: "Copy “Long”" }).click();
    await tab.locator("#outline").selectOption("50");
    const keys = [];
    while (keys.length < 21) keys.push(await painted("type", "x"));
    console.log(`a keystroke in a lesson of 100 steps: median ${median(keys).toFixed(0)} ms, slowest ${Math.max(...keys).toFixed(0)} ms`);
    await tab.getByRole("button", { name: "Close the editor" }).click();

    for (const [link, button] of [
      ["#/lesson/cohorts?step=surprise", "Next"],
      ["#/shrinkage?panel=patients", "Sweep Patients enrolled"],
      ["#/shrinkage?panel=counting", "Sweep Draws from the prior"],
      ["#/mixture?panel=counting", "Sweep Draws from the prior"],
      ["#/compare?panel=trials", "Run 1,000"],
    ]) {
      await visit(tab, link);
      await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
      const gaps = await tab.getByRole("button", { name: button, exact: true }).evaluate(async (pressed, ms) => {
        /** @type {HTMLElement} */ (pressed).click();
        const times = [];
        do times.push(Number(await new Promise(requestAnimationFrame)));
        while (times[times.length - 1] - times[0] < ms);
        return { frames: times.length - 1, ms: times[times.length - 1] - times[0] };
      }, { Next: 280, "Run 1,000": 650 }[button] ?? 1900);
      await session.send("Emulation.setCPUThrottlingRate", { rate: 1 });
      console.log(`${link}, CPU slowed 4 times: ${((1000 * gaps.frames) / gaps.ms).toFixed(0)} frames a second`);
    }
  },

  async teaching() {
    /** @param {string} name */
    const timeDownload = async (name) => {
      const start = performance.now();
      const [download] = await Promise.all([tab.waitForEvent("download"), tab.getByRole("button", { name, exact: true }).click()]);
      return { ms: performance.now() - start, text: readFileSync(await download.path(), "utf8") };
    };
    for (const lesson of ["cohorts", "subjects", "pathway"]) {
      await visit(tab, `#/lesson/${lesson}`);
      await press(tab, "Lessons");
      console.log(`the handout of ${lesson}: ${(await timeDownload("Handout with answers")).ms.toFixed(0)} ms`);
    }

    await visit(tab, "#/lesson/assignment?step=eta-shrinkage&student=first");
    await press(tab, "Hand in");
    tab.once("dialog", (dialog) => dialog.accept());
    const submission = JSON.parse((await timeDownload("Hand in: save my file")).text);
    const responses = { "posterior-mean": { number: "0.3" }, "posterior-sd": { number: "0.15" }, "equal-weights": { settings: "tau=0.3" }, "eta-shrinkage": { choice: 1 } };
    const createFile = (/** @type {unknown} */ _, /** @type {number} */ index) => ({
      name: `${index}.json`,
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify({ ...submission, student: `s${index}`, responses })),
    });
    await visit(tab, "#/shrinkage");
    await press(tab, "Lessons");
    await press(tab, "Mark a class");
    const start = performance.now();
    await tab.getByLabel("Students’ files").setInputFiles(Array.from({ length: 500 }, createFile));
    await tab.locator(".class-marks").waitFor();
    console.log(`500 students' files: ${(performance.now() - start).toFixed(0)} ms, ${(await wasmMegabytes()).toFixed(0)} MB of wasm`);

    await visit(tab, "#/lesson/cohorts");
    await press(tab, "Lessons");
    const [speaker] = await Promise.all([tab.waitForEvent("popup"), press(tab, "Speaker view")]);
    await settle(speaker);
    const waitForStep = () => new Promise((resolve) => new MutationObserver(() => resolve(Date.now())).observe(document.querySelector(".steps") ?? document, { characterData: true, childList: true, subtree: true }));
    const lags = [];
    while (lags.length < 27) {
      const changes = [tab, speaker].map((window) => window.evaluate(waitForStep));
      await tab.waitForTimeout(700);
      await speaker.keyboard.press("PageDown");
      const [roomTime, speakerTime] = (await Promise.all(changes)).map(Number);
      lags.push(roomTime - speakerTime);
    }
    await speaker.close();
    console.log(`the room's lag behind the speaker view: median ${median(lags)} ms, longest ${Math.max(...lags)} ms`);
  },

  async joint() {
    const uncertain = "volume_sd=1&volume_omega_scale=0.5&sigma_sd=0.7";
    for (const query of ["example=phenobarbital", uncertain, `${uncertain}&route=oral&ka_sd=0.5&count=20&samples=4`]) {
      for (const panel of ["profiles", "estimates", "checks", "leave-one-out"]) {
        await reportRefinement(`#/clearance?${query}&panel=${panel}`, "omega_scale");
      }
    }
    for (const count of [125, 250, 500]) {
      await visit(tab, "#/shrinkage");
      const ms = await opening(`#/clearance?${uncertain}&panel=estimates&count=${count}`);
      console.log(`${count} subjects of 2 samples: ${ms.toFixed(0)} ms, ${(await wasmMegabytes()).toFixed(0)} MB of wasm`);
    }
  },

  async pathway() {
    const allVarying = "input=dose&samples=1&top_exposure=400&e0_sd=5&e0_omega_scale=3";
    for (const query of ["example=ten", "example=plateau", "example=identifiability", "example=children", "panel=prediction", allVarying]) {
      await reportRefinement(`#/pathway?${query}`, "top_exposure");
    }
    await reportRefinement("#/pathway?example=rabbits", "slope_sd");
    await visit(tab, "#/shrinkage");
    console.log(`500 subjects: ${(await opening("#/pathway?count=500")).toFixed(0)} ms, ${(await wasmMegabytes()).toFixed(0)} MB of wasm`);
  },

  /** Every outcome, with and without a trend and EXNEX. Each line has the first panel's time and the slowest one's. */
  async hierarchies() {
    const links = (await panelLinks(tab)).filter((link) => link.includes("cohorts"));
    /** @type {Record<string, (theta: number, size: number) => string>} */
    const outcomes = {
      normal: (theta, size) => `est=${theta.toFixed(3)}&se=${(size ** -0.5).toFixed(3)}`,
      binomial: (theta, size) => `r=${Math.round(size / (1 + Math.exp(1 - 2 * theta)))}&n=${size}`,
      poisson: (theta, size) => `events=${Math.round(0.3 * size * Math.exp(theta))}&exposure=${size}`,
    };
    for (const count of (process.env.COHORT_COUNTS ?? "4 10 100 1000").split(" ").map(Number)) {
      for (const [outcome, formatRow] of Object.entries(outcomes)) {
        const data = rows(count, (row) => `${formatRow(0.3 * Math.sin(7 * row + 1) + 0.02 * (row % 17), 20 + ((13 * row) % 40))}&x=${row % 17}`);
        for (const options of ["trend=off", "trend=on", "p_ex=0.5", "trend=on&p_ex=0.5"]) {
          const results = [];
          for (const link of links) {
            await visit(tab, "#/shrinkage");
            const ms = await opening(`${link}&outcome=${outcome}&${options}&${data}`);
            results.push({ panel: link.split("=")[1], ms, megabytes: await wasmMegabytes() });
            if (await tab.getByText("did not converge").count()) console.log(`  ${link} did not converge`);
          }
          const [slowest] = results.toSorted((a, b) => b.ms - a.ms);
          const megabytes = Math.max(...results.map((result) => result.megabytes)).toFixed(0);
          console.log(`${count} ${outcome} ${options}: ${results[0].ms.toFixed(0)} ms; ${slowest.panel} ${slowest.ms.toFixed(0)} ms; ${megabytes} MB`);
        }
      }
    }
  },

  async dosing() {
    const drops = [];
    while (drops.length < 5) {
      await visit(tab, "#/clearance");
      drops.push(await painted("paste", readFileSync("tests/fixtures/r-data/Phenobarb.csv", "utf8")));
    }
    console.log(`phenobarbital: ${median(drops).toFixed(0)} ms from the file to its final figure`);
    for (const subjects of [125, 250, 500]) {
      const subject = (/** @type {number} */ id) => {
        const [k, volume] = [0.08 * Math.exp(0.4 * Math.sin(id)), 50 * Math.exp(0.3 * Math.cos(7 * id))];
        const doses = Array.from({ length: 40 }, (_, dose) => 12 * dose + Math.abs(Math.sin(dose + id)));
        const level = (/** @type {number} */ time) => doses.reduce((sum, at) => sum + Math.max(0, Math.exp(k * (at - time)) - Math.exp(1.1 * (at - time))) * Number(at < time), 0);
        const times = Array.from({ length: 20 }, (_, sample) => 1.3 + 24.7 * sample + (id % 9));
        const samples = times.map((time) => `${id},${time.toFixed(2)},.,${((110 / volume) * level(time) * Math.exp(0.2 * Math.sin(time * id))).toFixed(3)}`);
        return [...doses.map((time) => `${id},${time.toFixed(2)},100,.`), ...samples].join("\n");
      };
      await visit(tab, "#/clearance");
      const ms = await painted("paste", `ID,TIME,AMT,DV\n${Array.from({ length: subjects }, (_, id) => subject(id)).join("\n")}`);
      console.log(`${subjects} subjects, ${60 * subjects} rows: ${ms.toFixed(0)} ms, ${(await wasmMegabytes()).toFixed(0)} MB of wasm`);
    }
  },

  async counts() {
    const arms = (/** @type {number} */ count) => `outcome=binomial&mu_sd=2&tau_scale=1&${rows(count, (row) => `r=${(row * 7) % 11}&n=${20 + (row % 31)}`)}`;
    const design = "#/design?example=spondylitis&n=1000&n_control=1000&effect=0.05&panel=";
    const large = [
      ...["estimates", "prior", "leave-one-out"].map((panel) => [`1,000 cohorts of counts, ${panel}`, `#/cohorts?panel=${panel}&${arms(1000)}`]),
      ...["errors", "size"].map((panel) => [`1,000 an arm, ${panel}`, design + panel]),
      ["a size that is never reached", "#/design?example=spondylitis&effect=0.01&panel=size"],
      ["a size for means that is never reached", "#/design?example=crohn&effect=-40&panel=size"],
    ];
    for (const [name, link] of large) {
      await visit(tab, "#/shrinkage");
      console.log(`${name}: opens in ${(await opening(link)).toFixed(0)} ms, ${(await wasmMegabytes()).toFixed(1)} MB of wasm`);
    }
    await visit(tab, "#/cohorts");
    const table = `study,est,se\n${rows(1000, (row) => `S${row},${Math.sin(row).toFixed(3)},0.2`).replaceAll("&", "\n")}`;
    const pasted = await painted("paste", table);
    console.log(`pasting 1,000 rows: ${pasted.toFixed(0)} ms`);
  },

  async memory() {
    const minutes = Number(process.env.MINUTES ?? 1);
    await visit(tab, "#/cohorts");
    for (const share of [0.1, 0.45, 0.45]) {
      const end = Date.now() + share * minutes * 60_000;
      while (Date.now() < end) await tab.locator("[data-param=est]").evaluate(slide, MOVES);
      await session.send("HeapProfiler.collectGarbage");
      const heap = (await metric("JSHeapUsedSize")) / 2 ** 20;
      console.log(`while dragging: wasm ${(await wasmMegabytes()).toFixed(2)} MB, JavaScript ${heap.toFixed(2)} MB, ${await metric("Nodes")} nodes`);
    }
  },
};

for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part]();
await browser.close();

// Opens the built page in a real browser, and reads it as a user would.
import { spawnSync } from "node:child_process";
import { createServer } from "node:http";
import { chromium } from "playwright-core";

export const PAGE = new URL("../../dist/borrowing-lab.html", import.meta.url);
export const SCREENS = ["shrinkage", "commensurate", "mixture", "compare", "cohorts", "design", "subjects", "clearance", "pathway", "growth"];
export const PROJECTOR = { viewport: { width: 1280, height: 720 } };
export const PHONE = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, hasTouch: true };

/** @typedef {import("playwright-core").Page} Tab */

/**
 * @param {string} setting The environment variable that may hold the path.
 * @param {string[]} names
 */
export function program(setting, names) {
  const onPath = (/** @type {string} */ name) => spawnSync("which", [name], { encoding: "utf8" }).stdout.trim();
  const path = process.env[setting] || names.map(onPath).find(Boolean);
  if (!path) throw new Error(`install ${names[0]}, or set ${setting}`);
  return path;
}

export const launch = () =>
  chromium.launch({ executablePath: program("CHROMIUM", ["chromium", "google-chrome"]), args: ["--disable-gpu"] });

/** Waits until the figure is drawn and nothing is being computed. @param {Tab | import("playwright-core").Frame} tab */
export async function settle(tab) {
  await tab.waitForSelector("canvas", { state: "attached" });
  await tab.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await tab.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
}

/** @param {Tab} tab @param {string} link */
export async function visit(tab, link) {
  await tab.goto("about:blank");
  await tab.goto(PAGE.href + link);
  await settle(tab);
}

/** @param {Tab} tab @param {string} name */
export const readout = async (tab, name) => Number(await tab.locator(`data[data-name="${name}"]`).first().getAttribute("value"));

/** @param {Tab} tab */
export const alertText = async (tab) => (await tab.locator("[role=alert]").allInnerTexts()).join(" ").trim();

/** @param {Tab} tab @param {string} key */
export const field = (tab, key) => tab.locator(`input[name="${key}"]:visible`).first();

/** Expands the collapsed group that holds the control `key`, if any. @param {Tab} tab @param {string} key */
export async function revealControl(tab, key) {
  const summary = tab.locator(`details.secondary:not([open]):has([name="${key}"]) > summary:visible`);
  if (await summary.count()) await summary.first().click();
}

/** @param {Tab} tab @param {string} key @param {string} text */
export async function type(tab, key, text) {
  await revealControl(tab, key);
  await field(tab, key).fill(text);
  await tab.keyboard.press("Enter");
  await settle(tab);
}

/** @param {Tab} tab @param {string} name */
export async function press(tab, name) {
  await tab.getByRole("button", { name, exact: true }).first().click();
  await settle(tab);
}

/** Pastes a text on the page. @param {Tab} tab @param {string} text */
export async function paste(tab, text) {
  await tab.evaluate((pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
  await settle(tab);
}

/** Accepts the interpretation that the confirmation view shows. @param {Tab} tab */
export async function confirmImport(tab) {
  await tab.locator("[data-confirm]").click();
  await settle(tab);
}

/** The address once it has caught up with the controls. @param {Tab} tab */
export const address = (tab) => tab.evaluate(() => new Promise((done) => setTimeout(() => done(location.hash), 600)));

/** A link to each of the panels. @param {Tab} tab */
export async function panelLinks(tab) {
  const links = [];
  for (const screen of SCREENS) {
    // The alert for an unknown panel lists those that there are.
    await visit(tab, `#/${screen}?panel=none`);
    const panels = (await alertText(tab)).match(/Choose from: ([^.]+)/)?.[1].split(", ") ?? [];
    links.push(...panels.map((panel) => `#/${screen}?panel=${panel}`));
  }
  return links;
}

/**
 * Finds the figure's rings by the cursor that they show.
 * @param {Tab} tab
 * @returns {Promise<{x: number, y: number} | undefined>} The middle of the topmost one.
 */
export const topRing = (tab) =>
  tab.locator(".figure").evaluate((figure) => {
    const box = figure.getBoundingClientRect();
    for (let y = box.top; y < box.bottom; y += 8) {
      for (let x = box.left; x < box.right; x += 8) {
        figure.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y, pointerType: "mouse" }));
        if (figure.className !== "figure") return { x: x + 2, y: y + 10 };
      }
    }
    return undefined;
  });

/**
 * Serves texts by path on the loopback interface.
 * @param {Record<string, string | Buffer>} files
 */
export async function serve(files) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    const kind = url.endsWith(".js") ? "javascript" : url.endsWith(".css") ? "css" : "html";
    response.writeHead(url in files ? 200 : 404, { "content-type": `text/${kind}`, connection: "close" }).end(files[url]);
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", () => done(undefined)).unref());
  return { origin: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`, requests };
}

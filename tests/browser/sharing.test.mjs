import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import readQr from "jsqr";
import { assertClose, onPage } from "./harness.mjs";
import { PAGE, field, press, readout, serve, settle, type } from "./support.mjs";

async function download(tab, button) {
  const [saved] = await Promise.all([tab.waitForEvent("download"), press(tab, button)]);
  return saved;
}

async function scanQr(tab) {
  const side = 600;
  const pixels = await tab.locator(".qr svg").evaluate(async (svg, side) => {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
    await image.decode();
    const pen = new OffscreenCanvas(side, side).getContext("2d");
    pen.drawImage(image, 0, 0, side, side);
    return pen.getImageData(0, 0, side, side).data.join();
  }, side);
  return readQr(Uint8ClampedArray.from(pixels.split(",")), side, side)?.data;
}

onPage("the site works under a sub-path, asks for nothing more, and its QR code opens the state", "", async (tab) => {
  const site = await serve({ "/any/path/": readFileSync(new URL("site/index.html", PAGE)) });
  await tab.goto(`${site.origin}/any/path/#/mixture?y=0.7`);
  await settle(tab);
  const weight = await readout(tab, "borrow.weight");
  await press(tab, "Share");
  const link = await scanQr(tab);
  assert.equal(link, await field(tab, "link").inputValue());
  assert.ok((await tab.locator(".qr").boundingBox()).height > 680);
  assert.match(await field(tab, "embed").inputValue(), /^<iframe src="http.*view=embed" data-external="1"/);
  assert.deepEqual(site.requests, ["/any/path/"]);
  await tab.goto("about:blank");
  await tab.goto(link);
  assert.equal(await readout(tab, "borrow.weight"), weight);
});

onPage("from disk, links use the public address and never a path", "#/shrinkage", async (tab) => {
  await press(tab, "Share");
  assert.match(await field(tab, "link").inputValue(), /^borrowing-lab.html#\/shrinkage/);
  await type(tab, "public", "https://example.org/lab/");
  assert.match(await scanQr(tab), /^https:\/\/example.org\/lab\/#\/shrinkage\?y=0.4/);
});

onPage("a state too long for a QR code says so", `#/subjects?${"obs=0.123456&".repeat(300)}`, async (tab) => {
  await press(tab, "Share");
  await type(tab, "public", "https://example.org/");
  assert.match(await tab.locator("dialog[open]").innerText(), /too long for a QR code/);
});

onPage("a panel is saved as PNG, SVG, CSV and R", "#/shrinkage?axis=%3C%22b%3E", async (tab) => {
  await press(tab, "Share");
  const saved = async (button) => readFileSync(await (await download(tab, button)).path());
  const png = await saved("PNG");
  assert.deepEqual([png.readUInt32BE(16), png.readUInt32BE(20)], [1920, 1080]);
  const texts = await tab.evaluate(
    (svg) => [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("text")].map((text) => text.textContent.trim()),
    String(await saved("SVG")),
  );
  assert.ok(texts.includes("Posterior") && texts.includes('<"b>'));
  assert.match(String(await saved("CSV")), /"result","posterior.mean","Posterior",0.18658[^]*"pull"/);
  assert.match(String(await saved("R code")), /y <- 0.4 /);
});

onPage("the offline file runs from another folder", "#/mixture", async (tab) => {
  const folder = mkdtempSync(join(tmpdir(), "borrowing lab "));
  await press(tab, "Share");
  await (await download(tab, "Offline file")).saveAs(join(folder, "copy.html"));
  await tab.goto(pathToFileURL(join(folder, "copy.html")).href);
  assertClose(await readout(tab, "posterior.mean"), 0.1866, 5e-5);
  rmSync(folder, { recursive: true });
});

onPage("the report prints, with its warnings and its link", "#/cohorts?tau_scale=0.01&est=1&est=-1&se=0.1&se=0.1", async (tab) => {
  await press(tab, "Share");
  await press(tab, "Report");
  assert.ok(await tab.locator(".report [data-warning=tau-small]").isVisible());
  assert.match(await tab.locator(".report .link").innerText(), /#\/cohorts\?.*tau_scale=0.01/);
  assert.ok(String(await tab.pdf()).match(/\/Type \/Page\b/g).length > 1);
  await tab.keyboard.press("Escape");
  await tab.locator("canvas").waitFor();
});

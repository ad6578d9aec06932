// @ts-check
// Converts a workbook in a worker, with the module built from crates/workbook-reader.
/* global readPackedModule, startWorker */
/* exported convertWorkbook */

/**
 * Resolves to the reader's JSON, or to undefined if the reader traps, as it does at its memory limit.
 * @param {File} file
 * @returns {Promise<string | undefined>}
 */
async function convertWorkbook(file) {
  const message = { reader: readPackedModule("workbook-reader"), workbook: await file.arrayBuffer() };
  const worker = startWorker();
  const reply = new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => resolve(event.preventDefault());
  });
  worker.postMessage(message);
  return reply.finally(() => worker.terminate());
}

// @ts-check
// Decodes the WebAssembly modules that are embedded in the page.
/* exported readPackedModule, unpackModule */

/** @param {string} id The element that holds the bytes in Base64. */
function decodeEmbedded(id) {
  const text = atob(document.getElementById(id)?.dataset.bytes ?? "");
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/**
 * @param {string} id The element that holds a module packed with LZMA.
 * @returns {PackedModule}
 */
function readPackedModule(id) {
  return { unpacker: decodeEmbedded("unpack"), bytes: decodeEmbedded(id), length: Number(document.getElementById(id)?.dataset.length) };
}

/** @param {PackedModule} module */
async function unpackModule({ unpacker, bytes, length }) {
  const inflated = new Blob([unpacker]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { instance } = await WebAssembly.instantiate(await new Response(inflated).arrayBuffer());
  const { reserve, unpack, memory } = /** @type {Unpacker} */ (instance.exports);
  const [input, output] = [reserve(bytes.length), reserve(length)];
  new Uint8Array(memory.buffer).set(bytes, input);
  if (!unpack(input, bytes.length, output, length)) throw new Error("the file is damaged");
  return memory.buffer.slice(output, output + length);
}

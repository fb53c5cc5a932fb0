// Stands for fs-extra in the executable. All that the HCL parser asks of it is to read its own WebAssembly.
exports.readFile = async () => Buffer.from(require("@cdktn/hcl2json/main.wasm.gz"), "base64");

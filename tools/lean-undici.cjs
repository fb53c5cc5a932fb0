// Stands for undici in the bundle. Its index also loads fetch, WebSocket, caching and mocks, which are two thirds of
// its size and of its loading time.
require("undici/lib/dispatcher/dispatcher.js").prototype.request = require("undici/lib/api/api-request.js");
require("undici/lib/dispatcher/dispatcher.js").prototype.connect = require("undici/lib/api/api-connect.js");

exports.Pool = require("undici/lib/dispatcher/pool.js");
exports.ProxyAgent = require("undici/lib/dispatcher/proxy-agent.js");
exports.buildConnector = require("undici/lib/core/connect.js");

// Loaded before the suite, whose stand-in servers would otherwise listen on every interface.
import { Server } from "node:net";

const { listen } = Server.prototype;

Server.prototype.listen = function (port, ...rest) {
  if (port !== 0 || typeof rest[0] === "string") return listen.call(this, port, ...rest);
  if (rest[0]) this.once("listening", rest[0]);
  // Given a host, `listen` binds later, and the suite reads the address at once.
  this._listen2("127.0.0.1", 0, 4);
  return this;
};

// With this file, an answer has the same imports as its skeleton, and works when it is copied over it.

export * from "../starter/types.ts";

/** Importing it would read all its exports, one of which loads a whole WebSocket client: a tenth of the start-up time. */
export const http = process.getBuiltinModule('node:http');

/** The framing of Couchbase's binary key-value protocol. */

export const OPCODE = {
  get: 0x00,
  upsert: 0x01,
  insert: 0x02,
  replace: 0x03,
  remove: 0x04,
  ping: 0x0a,
  hello: 0x1f,
  listMechanisms: 0x20,
  authenticate: 0x21,
  selectBucket: 0x89,
  clusterMap: 0xb5,
  collectionId: 0xbb,
  lookUp: 0xd0,
};

export const STATUS = {
  ok: 0,
  missing: 1,
  exists: 2,
  tooLarge: 3,
  badLogin: 0x20,
  noAccess: 0x24,
  unknownCommand: 0x81,
  outOfMemory: 0x82,
  temporary: 0x86,
  unknownCollection: 0x88,
  durabilityLevelInvalid: 0xa0,
  durabilityImpossible: 0xa1,
  writePending: 0xa2,
  ambiguous: 0xa3,
};

const HEADER_BYTES = 24;
const FRAMED_REQUEST = 0x08;
const RESPONSE = 0x81;
const DURABILITY_FRAME = 1;

export interface Request {
  opcode: number;
  opaque: number;
  isJson: boolean;
  cas: bigint;
  /** 0 none, 1 majority, 2 also on the active node's disk, 3 on disk on a majority. */
  durability: number;
  extras: Buffer;
  key: Buffer;
  value: Buffer;
}

export interface Reply {
  status?: number;
  cas?: bigint;
  extras?: Buffer;
  value?: Buffer | string;
}

/** Returns a listener for a socket's data, which calls `handle` with each whole request. */
export function readRequests(handle: (request: Request) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let missing = HEADER_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    missing -= chunk.length;
    if (missing > 0) return;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const size = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE(8));
      missing = size - rest.length;
      if (missing > 0) break;
      handle(parseRequest(rest.subarray(0, size)));
      rest = rest.subarray(size);
    }
    chunks = [rest];
  };
}

function parseRequest(packet: Buffer): Request {
  const isFramed = packet[0] === FRAMED_REQUEST;
  const extrasAt = HEADER_BYTES + (isFramed ? packet[2] : 0);
  const keyAt = extrasAt + packet[4];
  const valueAt = keyAt + (isFramed ? packet[3] : packet.readUInt16BE(2));
  return {
    opcode: packet[1],
    opaque: packet.readUInt32BE(12),
    isJson: (packet[5] & 1) === 1,
    cas: packet.readBigUInt64BE(16),
    durability: isFramed && packet[HEADER_BYTES] >> 4 === DURABILITY_FRAME ? packet[HEADER_BYTES + 1] : 0,
    extras: packet.subarray(extrasAt, keyAt),
    key: packet.subarray(keyAt, valueAt),
    value: packet.subarray(valueAt),
  };
}

export function formatReply(request: Request, { status = 0, cas = 0n, extras = Buffer.alloc(0), value = '' }: Reply) {
  const packet = Buffer.concat([Buffer.alloc(HEADER_BYTES), extras, Buffer.from(value)]);
  packet[0] = RESPONSE;
  packet[1] = request.opcode;
  packet[4] = extras.length;
  packet.writeUInt16BE(status, 6);
  packet.writeUInt32BE(packet.length - HEADER_BYTES, 8);
  packet.writeUInt32BE(request.opaque, 12);
  packet.writeBigUInt64BE(cas, 16);
  return packet;
}

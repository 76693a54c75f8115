import { OPCODE, type Reply, type Request, STATUS } from './packets.ts';

const MAX_VALUE_BYTES = 20 * 1024 * 1024;
const MAX_RELATIVE_EXPIRY_S = 30 * 86_400;

export interface BucketSettings {
  type?: 'membase' | 'ephemeral';
  /** There is one node, so any replica makes durable writes impossible. */
  replicas?: number;
  maxTTL?: number;
  storageBackend?: 'couchstore' | 'magma';
  /** Named collections, as `scope.collection`, each with its maxTTL. */
  collections?: Record<string, number>;
}

export interface WireDocument {
  value: Buffer;
  flags: Buffer;
  isJson: boolean;
  durability: number;
  cas: bigint;
  /** Epoch seconds, or 0 for never. */
  expiry: number;
}

/** The documents of one bucket, and what Couchbase's documentation says that each operation does to them. */
export class Bucket {
  readonly collections: { path: string; maxTTL: number; documents: Map<string, WireDocument> }[];
  /** Past 2^53, as real ones are. */
  #lastCas = 2n ** 60n;

  constructor(readonly settings: BucketSettings) {
    this.collections = Object.entries({ '_default._default': 0, ...settings.collections }).map(([path, maxTTL]) => ({
      path,
      maxTTL,
      documents: new Map(),
    }));
  }

  /** A key starts with its collection's id, which here is one byte. */
  execute(request: Request): Reply {
    const { documents, maxTTL } = this.collections[request.key[0]];
    const key = request.key.toString('utf8', 1);
    const now = Date.now() / 1000;
    if ((documents.get(key)?.expiry || Infinity) <= now) documents.delete(key);
    const current = documents.get(key);
    const { opcode, durability, isJson, extras, value } = request;

    if (durability > 1 && this.settings.type === 'ephemeral') return { status: STATUS.durabilityLevelInvalid };
    if (durability > 0 && this.settings.replicas) return { status: STATUS.durabilityImpossible };
    if (value.length > MAX_VALUE_BYTES) return { status: STATUS.tooLarge };
    if (!current && opcode !== OPCODE.insert && opcode !== OPCODE.upsert) return { status: STATUS.missing };
    if (current) {
      if (opcode === OPCODE.get) return { cas: current.cas, extras: current.flags, value: current.value };
      if (opcode === OPCODE.lookUp) return { cas: current.cas, value: lookUp(current, value) };
      if (opcode === OPCODE.insert || (request.cas && request.cas !== current.cas)) return { status: STATUS.exists };
    }

    const cas = ++this.#lastCas;
    if (opcode === OPCODE.remove) {
      documents.delete(key);
      return { cas };
    }
    let expiry = extras.readUInt32BE(4);
    if (expiry > 0 && expiry <= MAX_RELATIVE_EXPIRY_S) expiry += Math.floor(now);
    const ceiling = maxTTL || this.settings.maxTTL || 0;
    if (ceiling > 0) expiry = Math.min(expiry || Infinity, Math.floor(now) + ceiling);
    const flags = Buffer.from(extras.subarray(0, 4));
    documents.set(key, { value: Buffer.from(value), flags, isJson, durability, cas, expiry });
    return { cas };
  }
}

/** Each spec is opcode(1) flags(1) length(2) path; each result is status(2) length(4) value. */
function lookUp(document: WireDocument, specs: Buffer): Buffer {
  const paths = {
    '$document.exptime': String(document.expiry),
    '$document.flags': String(document.flags.readUInt32BE()),
  };
  const results = [];
  for (let at = 0; at < specs.length; at += 4 + specs.readUInt16BE(at + 2)) {
    const path = specs.toString('utf8', at + 4, at + 4 + specs.readUInt16BE(at + 2));
    const value = Buffer.from(path ? paths[path] : document.value);
    const header = Buffer.alloc(6);
    header.writeUInt32BE(value.length, 2);
    results.push(header, value);
  }
  return Buffer.concat(results);
}

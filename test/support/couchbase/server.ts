import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net, { type AddressInfo, type Socket } from 'node:net';
import tls from 'node:tls';
import { Bucket, type BucketSettings } from './bucket.ts';
import { managementApp } from './management.ts';
import { formatReply, OPCODE, readRequests, type Reply, type Request, STATUS } from './packets.ts';

export const CREDENTIALS = { username: 'varve', password: 'p@ss/w:rd' };
const BUCKET = 'varve';
const COLLECTIONS_FEATURE = Buffer.from([0, 0x12]);
const LATE_COMMIT_MS = 100;
const OPERATIONS = ['get', 'lookUp', 'upsert', 'insert', 'replace', 'remove'] as const;

export type Fault =
  /** The connection breaks before the operation is applied, or after it but before the reply. */
  | 'drop-before'
  | 'drop-after'
  /** The reply is "ambiguous", and the write commits a little later, or never. Other writers of the key must wait. */
  | 'late-commit'
  | 'abort'
  /** Refused in a way that the SDK retries by itself, and in one that it does not. */
  | 'temporary'
  | 'out-of-memory'
  /** No reply and no effect. */
  | 'silence';

export interface WireOptions extends BucketSettings {
  /** Whether the management port is offered. */
  management?: boolean;
  tls?: { key: Buffer; cert: Buffer };
}

/** A one-node Couchbase for tests, on loopback: enough of the wire protocol for the real SDK, with faults on cue. */
export class WireServer {
  readonly bucket: Bucket;
  readonly designs = new Map<string, unknown>();
  /** Asked about each data operation. */
  fault: (operation: (typeof OPERATIONS)[number], key: string) => Fault | undefined = () => undefined;
  readonly #options: WireOptions;
  readonly #data: net.Server;
  readonly #management: net.Server;
  readonly #sockets = new Set<Socket>();
  readonly #pendingKeys = new Set<string>();
  #port = 0;
  #managementPort = 0;

  private constructor(options: WireOptions) {
    this.#options = options;
    this.bucket = new Bucket(options);
    const app = managementApp(BUCKET, this.bucket, this.designs);
    const serve = (socket: Socket) => this.#serve(socket);
    this.#data = options.tls ? tls.createServer(options.tls, serve) : net.createServer(serve);
    this.#management = options.tls ? https.createServer(options.tls, app) : http.createServer(app);
    for (const server of [this.#data, this.#management]) {
      server.on('connection', (socket) => this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket))));
    }
  }

  static async start(options: WireOptions = {}): Promise<WireServer> {
    const server = new WireServer(options);
    await server.listen();
    return server;
  }

  /** The default collection's. */
  get documents() {
    return this.bucket.collections[0].documents;
  }

  /** The address for `--store`. Only PLAIN lets this server see the password. */
  url({ path = BUCKET, password = CREDENTIALS.password, query = '' } = {}): string {
    const login = `${CREDENTIALS.username}:${encodeURIComponent(password)}@`;
    const scheme = this.#options.tls ? 'couchbases' : 'couchbase';
    return `${scheme}://${login}127.0.0.1:${this.#port}/${path}?sasl_mech_force=PLAIN${query && `&${query}`}`;
  }

  /** After `stop`, comes back on the same ports with the same documents. */
  async listen(): Promise<void> {
    const listen = async (server: net.Server, port: number) => {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    };
    this.#port = await listen(this.#data, this.#port);
    this.#managementPort = await listen(this.#management, this.#managementPort);
  }

  async stop(): Promise<void> {
    const closed = [this.#data, this.#management].map((server) => new Promise((resolve) => server.close(resolve)));
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(closed);
  }

  #serve(socket: Socket): void {
    const session = { hasBucket: false };
    const handle = (request: Request) => {
      if (socket.destroyed) return;
      const operation = OPERATIONS.find((name) => OPCODE[name] === request.opcode);
      const reply = operation ? this.#operate(operation, request, socket) : this.#bootstrap(request, session);
      if (reply) socket.write(formatReply(request, reply));
    };
    socket.setNoDelay().on('data', readRequests(handle));
    socket.on('error', () => socket.destroy());
  }

  #operate(operation: (typeof OPERATIONS)[number], request: Request, socket: Socket): Reply | undefined {
    const key = request.key.toString('utf8', 1);
    if (request.durability && this.#pendingKeys.has(key)) return { status: STATUS.writePending };
    const fault = this.fault(operation, key);
    switch (fault) {
      case undefined:
        return this.bucket.execute(request);
      case 'drop-after':
      case 'drop-before':
        if (fault === 'drop-after') this.bucket.execute(request);
        return void socket.destroy();
      case 'late-commit':
      case 'abort':
        this.#pendingKeys.add(key);
        setTimeout(() => {
          this.#pendingKeys.delete(key);
          if (fault === 'late-commit') this.bucket.execute(request);
        }, LATE_COMMIT_MS);
        return { status: STATUS.ambiguous };
      case 'temporary':
        return { status: STATUS.temporary };
      case 'out-of-memory':
        return { status: STATUS.outOfMemory };
      case 'silence':
        return undefined;
    }
  }

  #bootstrap({ opcode, key, value }: Request, session: { hasBucket: boolean }): Reply {
    switch (opcode) {
      case OPCODE.ping:
        return {};
      case OPCODE.hello:
        return { value: COLLECTIONS_FEATURE };
      case OPCODE.listMechanisms:
        return { value: 'PLAIN' };
      case OPCODE.authenticate:
        return value.toString() === `\0${CREDENTIALS.username}\0${CREDENTIALS.password}`
          ? {}
          : { status: STATUS.badLogin };
      case OPCODE.selectBucket:
        session.hasBucket = key.toString() === BUCKET;
        return session.hasBucket ? {} : { status: STATUS.noAccess };
      case OPCODE.clusterMap:
        return { value: JSON.stringify(this.#clusterMap(session.hasBucket)) };
      case OPCODE.collectionId: {
        const id = this.bucket.collections.findIndex(({ path }) => path === value.toString());
        if (id < 0) return { status: STATUS.unknownCollection };
        const extras = Buffer.alloc(12);
        extras.writeUInt32BE(id, 8);
        return { extras };
      }
      default:
        return { status: STATUS.unknownCommand };
    }
  }

  #clusterMap(hasBucket: boolean) {
    const suffix = this.#options.tls ? 'SSL' : '';
    const services = { [`kv${suffix}`]: this.#port };
    if (this.#options.management ?? true) services[`mgmt${suffix}`] = services[`capi${suffix}`] = this.#managementPort;
    return {
      rev: 1,
      nodesExt: [{ thisNode: true, services }],
      ...(hasBucket && { name: BUCKET, vBucketServerMap: { vBucketMap: [[0]] } }),
    };
  }
}

import type { Database } from '../engine/database.ts';
import { checkedSeriesName, type FieldValue } from '../model/batch.ts';
import { InputError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Tags } from '../model/series-key.ts';

export const DEVICES_TABLE = 'devices';

/** What series with that value of that tag come from. */
export interface Device {
  readonly tag: string;
  readonly value: string;
  readonly attributes: Readonly<Record<string, FieldValue>>;
}

/** The devices by tag and value, and for each attribute the tags whose devices have it, sorted. */
interface Register {
  readonly revision: number;
  readonly devices: Map<string, Map<string, Device>>;
  readonly tagsByAttribute: Map<string, string[]>;
}

const registers = new WeakMap<Database, Register>();

function keyOf(tag: string, value: string): string {
  return JSON.stringify([tag, value]);
}

function registerOf(db: Database): Register {
  const revision = db.revision(DEVICES_TABLE);
  let register = registers.get(db);
  if (register?.revision === revision) return register;
  register = { revision, devices: new Map(), tagsByAttribute: new Map() };
  for (const device of db.records<Device>(DEVICES_TABLE).values()) {
    const ofTag = register.devices.get(device.tag) ?? new Map<string, Device>();
    register.devices.set(device.tag, ofTag.set(device.value, device));
    for (const attribute of Object.keys(device.attributes)) {
      const tags = register.tagsByAttribute.get(attribute) ?? [];
      if (!tags.includes(device.tag)) register.tagsByAttribute.set(attribute, [...tags, device.tag].toSorted());
    }
  }
  registers.set(db, register);
  return register;
}

/** For each attribute, the tags whose devices have it. */
export function attributeSources(db: Database): ReadonlyMap<string, readonly string[]> {
  return registerOf(db).tagsByAttribute;
}

/** Where two of a series' devices have the attribute, the one whose tag sorts first gives it. */
export function attributeOf(db: Database, tags: Tags, attribute: string): FieldValue | undefined {
  const { devices, tagsByAttribute } = registerOf(db);
  for (const tag of tagsByAttribute.get(attribute) ?? []) {
    const attributes = devices.get(tag)!.get(tags[tag] ?? '')?.attributes;
    if (attributes && Object.hasOwn(attributes, attribute)) return attributes[attribute];
  }
  return undefined;
}

export function attributesOf(db: Database, tags: Tags): Record<string, FieldValue> {
  const entries = Object.keys(tags).flatMap((tag) => Object.entries(findDevice(db, tag, tags[tag]!)?.attributes ?? {}));
  return Object.fromEntries(entries.toReversed());
}

export function findDevice(db: Database, tag: string, value: string): Device | undefined {
  return db.records<Device>(DEVICES_TABLE).get(keyOf(tag, value));
}

/** Sorted by tag, then value. */
export function listDevices(db: Database): Device[] {
  const records = db.records<Device>(DEVICES_TABLE);
  return [...records.keys()].toSorted().map((key) => records.get(key)!);
}

/** Checks a caller's description. An attribute that is null or empty is one that the device lacks. */
export function checkedDevice(tag: string, value: string, description: object): Device {
  const entries = Object.entries(description).filter(([, item]) => item !== null && item !== '');
  for (const [name, item] of entries) {
    if (typeof item === 'object') {
      const cause = `The attribute ${quote(name)} of the device ${quote(value)} is ${quote(item)}`;
      throw new InputError('bad_attribute', `${cause}. Use a text, a number or a boolean.`);
    }
  }
  // Flows write attributes as tags, so they follow the same rules.
  checkedSeriesName('device', Object.fromEntries(entries.map(([name, item]) => [name, String(item)])));
  checkedSeriesName('device', { [tag]: value });
  return { tag, value, attributes: Object.fromEntries(entries) };
}

/** Replaces each device's description, all or none. */
export async function putDevices(db: Database, devices: readonly Device[]): Promise<void> {
  if (devices.length === 0) return;
  const byKey = new Map(devices.map((device) => [keyOf(device.tag, device.value), device]));
  await db.commit(() => {
    const known = db.records(DEVICES_TABLE);
    const count = known.size + [...byKey.keys()].filter((key) => !known.has(key)).length;
    if (count > LIMITS.devicesPerDatabase) {
      const cause = `${count} devices are past the limit of ${LIMITS.devicesPerDatabase} for a database`;
      throw new InputError('too_many_devices', `${cause}. Delete some, or use another database.`);
    }
    return { records: [...byKey].map(([key, device]) => [DEVICES_TABLE, key, device]) };
  });
}

export async function removeDevice(db: Database, { tag, value }: Device): Promise<void> {
  await db.commit(() => ({ records: [[DEVICES_TABLE, keyOf(tag, value), null]] }));
}

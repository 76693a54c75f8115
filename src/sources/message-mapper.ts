import type { JSONValue } from 'json-p3';
import type { Meter } from '../flows/meter.ts';
import type { BatchBuilder, Point } from '../model/batch.ts';
import { messageOf, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { type Clock, SECOND } from '../time/units.ts';
import type { Zone } from '../time/zone.ts';
import type { BrokerConfig } from './config.ts';
import { Mapping } from './mapping.ts';
import { filterLevels, matchesTopic } from './topics.ts';
import { parseKeepingDigits } from './values.ts';

/** Bounds the memory of `MessageMapper.events`. */
const MAX_REMEMBERED_EVENTS = 10_000;

export interface Message {
  readonly topic: string;
  readonly payload: Buffer | string;
  /** The broker kept it from before the subscription. */
  readonly retain: boolean;
}

function readPayload(payload: Buffer | string): { value: JSONValue; isJson: boolean } {
  if (payload.length > LIMITS.lineBytes) throw new Error(`The payload is past the limit of ${LIMITS.lineBytes} bytes.`);
  const text = payload.toString();
  try {
    return { value: parseKeepingDigits(text), isJson: true };
  } catch {
    return { value: text, isJson: false };
  }
}

/** Turns MQTT messages into points by every rule whose topic matches. */
export class MessageMapper {
  private readonly rules: readonly { readonly filter: readonly string[]; readonly mapping: Mapping }[];
  private lastArrival = -Infinity;
  /** How often each recent event with a time of its own has come. */
  private readonly events = new Map<string, number>();

  constructor(
    points: BrokerConfig['points'],
    private readonly clock: Clock,
    private readonly meter: Meter,
  ) {
    this.rules = points.map((rule) => ({ filter: filterLevels(rule.topic), mapping: new Mapping(rule) }));
  }

  /** Adds the message's points to `batch`. What cannot be mapped is counted, with its cause. */
  map({ topic, payload, retain }: Message, zone: Zone, batch: BatchBuilder): void {
    const fail = (error: unknown): void => this.meter.fail(`Topic ${quote(topic)}: ${messageOf(error)}`);
    this.meter.in.add(1);
    try {
      const levels = topic.split('/');
      const rules = this.rules.filter(({ filter }) => matchesTopic(filter, levels));
      if (rules.length === 0) throw new Error('No rule matches it; the session may hold an older subscription.');
      const { value, isJson } = readPayload(payload);
      // Stray text taken as a field's first value would make it a text field, and shut out every number after it.
      const assumedType = isJson ? undefined : 'number';
      const now = this.arrival();
      for (const { mapping } of rules) {
        const hasTime = mapping.config.time !== undefined;
        // A retained message is of unknown age, and comes again with every connection.
        if (retain && (!hasTime || mapping.isEvent)) continue;
        for (const row of mapping.rowsOf({ topic: levels, payload: value })) {
          try {
            const point = mapping.pointOf(row, { now: mapping.isEvent ? this.arrival() : now, zone, assumedType });
            batch.add(mapping.isEvent && hasTime ? this.apart(point) : point);
          } catch (error) {
            fail(error);
          }
        }
      }
    } catch (error) {
      fail(error);
    }
  }

  /** Never the same microsecond twice, or the second message would replace the first. */
  private arrival(): number {
    const now = this.clock();
    const isClockSetBack = now < this.lastArrival - SECOND;
    return (this.lastArrival = isClockSetBack ? now : Math.max(now, this.lastArrival + 1));
  }

  /** Moves an event on by a microsecond for each one before it with the same series and time. */
  private apart(point: Point): Point {
    const key = JSON.stringify(point);
    const count = this.events.get(key) ?? 0;
    if (this.events.size >= MAX_REMEMBERED_EVENTS) this.events.delete(this.events.keys().next().value!);
    this.events.set(key, count + 1);
    return { ...point, time: point.time + count };
  }
}

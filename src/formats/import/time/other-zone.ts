import { IANAZone } from 'luxon';
import { quote } from '../../../model/errors.ts';
import { Zone } from '../../../time/zone.ts';
import { cellAt } from '../table/cells.ts';
import type { Table } from '../table/table.ts';
import { plainName } from './time-column.ts';

const ZONE_HEADING = /^(tz( cd)?|time ?zone|zeitzone)$/;
const PLACE = /\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Canada|US)(?:\/[\w-]+)+/;
const OFFSET = /\b(?:UTC|GMT) ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?\b/;
const ABBREVIATIONS = [
  [/\b(CES?T|MES?Z)\b/, 'CET'],
  [/\bEES?T\b/, 'EET'],
  [/\bE[SD]T\b/, 'America/New_York'],
  [/\bC[SD]T\b/, 'America/Chicago'],
  [/\bM[SD]T\b/, 'America/Denver'],
  [/\bP[SD]T\b/, 'America/Los_Angeles'],
  [/\b(UTC|GMT)\b/, 'UTC'],
] as const;

/** The most exact mention of a zone, and that zone as --tz takes it. */
function zoneIn(text: string): { mention: string; name: string } | undefined {
  const place = PLACE.exec(text)?.[0];
  if (place && IANAZone.isValidZone(place)) return { mention: place, name: place };
  const [offset, sign, hours = '', minutes = '00'] = OFFSET.exec(text) ?? [];
  if (offset) return { mention: offset, name: `${sign}${hours.padStart(2, '0')}:${minutes}` };
  const [pattern, name] = ABBREVIATIONS.find(([candidate]) => candidate.test(text)) ?? [];
  return name && { mention: pattern!.exec(text)![0], name };
}

/** A zone named beside the times may be only the station's or the exporter's, so it is pointed out and not applied. */
export function otherZoneNote(table: Table, used: Zone): string[] {
  const cells = table.names.map((name, n) => (ZONE_HEADING.test(plainName(name)) ? cellAt(table.sample[0]!, n) : ''));
  const found = zoneIn([table.preamble, ...cells].join('\n'));
  if (!found || Zone.named(found.name).name === used.name) return [];
  const finding = `The file names the zone ${quote(found.mention)}, but its times were read in ${used.name}`;
  return [`${finding}. If they are in the file's zone, give --tz ${found.name}.`];
}

import type { Store } from '../store/store.ts';
import type { SeriesDocument } from './document.ts';
import { decoding } from './envelope.ts';
import { decodeJson, type DocumentLabel, encodeJson } from './json.ts';
import { decodePacked, encodePacked } from './packed.ts';

export function encodeDocument(
  document: SeriesDocument,
  encoding: Store['encoding'],
  label: DocumentLabel,
): Uint8Array {
  return encoding === 'json' ? encodeJson(document, label) : encodePacked(document);
}

export function decodeDocument(key: string, bytes: Uint8Array, encoding: Store['encoding']): SeriesDocument {
  return decoding(key, () => (encoding === 'json' ? decodeJson(key, bytes) : decodePacked(key, bytes)));
}

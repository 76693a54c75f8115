/** A patch that takes one part of a safety rule out of a file in src. */
export interface Removal {
  readonly rule: string;
  readonly what: string;
  readonly file: string;
  readonly find: string;
  readonly replace: string;
}

const TABLE: [rule: string, what: string, file: string, find: string, replace: string][] = [
  ['1a', 'the floor is read again after an append', 'engine/follower.ts', 'state && state.floor >= position', 'false'],
  ['1b', 'the floor is read again after a fetch', 'engine/follower.ts', 'state.floor >= first', 'false'],
  [
    '1c',
    'the floor is read again after a load',
    'engine/follower.ts',
    'floor > state.checkpoint || checkpoint > replica.position',
    'false',
  ],
  [
    '2',
    'entries are compared after an unknown outcome',
    'engine/log/store-log.ts',
    'if (failures === 0) return false;',
    'return false;',
  ],
  [
    '3a',
    'a read catches up with a newer document',
    'engine/read/read.ts',
    'position > follower.replica.position',
    'false',
  ],
  ['3b', 'a fold stops at a newer document', 'engine/fold/documents.ts', 'position > context.job.position', 'false'],
  [
    '4',
    'documents are forgotten when the checkpoint moves',
    'engine/replica.ts',
    'if (this.head.touches(series))',
    'if (false)',
  ],
  [
    '5a',
    'an unlisted document is ignored',
    'engine/fold/fold-series.ts',
    'row.link) : EMPTY_LEAF',
    'row.link) : (opened.document?.content ?? EMPTY_LEAF)',
  ],
  [
    '5b',
    'the checkpoint moves last',
    'engine/fold/folder.ts',
    'this.log.seal?.();',
    'await writePages(store, this.database, pages); await raiseState(store, this.database, { checkpoint: job.position, pages: [...pages.keys()] });',
  ],
  [
    '6a',
    'a document that was written since is not removed',
    'engine/fold/documents.ts',
    'document.position > position ||',
    '',
  ],
  ['6b', 'a read starts again at a missing child', 'engine/read/read.ts', 'missed?.has(place)', 'true'],
  ['7a', 'an expiry is refused after a change', 'engine/write/change.ts', 'changed !== undefined', 'false'],
  [
    '7b',
    'an entry is validated again after a lost race',
    'engine/write/writer.ts',
    'const position = draft.replica.position + (entry ? 1 : 0); if (entry && !(await follower.append(position, entry))) continue;',
    'let position = draft.replica.position + (entry ? 1 : 0); while (entry && !(await follower.append(position, entry))) position = follower.replica.position + 1;',
  ],
  [
    '7c',
    'the policy is looked at again at the commit',
    'retention/expirer.ts',
    'JSON.stringify(termsOf(series)) === JSON.stringify(terms)',
    'true',
  ],
  [
    '8a',
    "a file's name includes the position",
    'retention/archive-file.ts',
    'previous?.endsWith(ending) ? previous : `${stem}_${position}${ending}`',
    '`${stem}.gz`',
  ],
  ['8b', 'a file that an expiry names stays', 'retention/archive.ts', '&& !before.kept', ''],
  [
    '9',
    'a restore is refused after a change',
    'retention/restore.ts',
    'db.catalog.byId(item.series.id) === item.series',
    'true',
  ],
  ['10a', 'a write may not cut a summary', 'engine/write/draft.ts', 'retiredAt(series.retired, time)', 'false'],
  [
    '10b',
    'a delete may not cut a summary',
    'engine/write/change.ts',
    'checkCutsNoSummary(series, range, draft.replica.calendar);',
    '',
  ],
  ['11a', 'the floor waits for a backup', 'engine/fold/folder.ts', 'floor = Math.min(floor, held)', 'void held'],
  ['11b', 'expiry waits for a backup', 'engine/write/change.ts', '.position > settled', '.position > basis'],
];

export const REMOVALS: Removal[] = TABLE.map(([rule, what, file, find, replace]) => ({
  rule,
  what,
  file,
  find,
  replace,
}));

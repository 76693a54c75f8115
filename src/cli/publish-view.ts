import { type Command, Option } from 'commander';
import { DESIGN_NAME, DESIGN_VIEWS } from '../../views/couchbase/design.ts';
import { parseAddress } from '../store/address.ts';
import { addExamples } from './help.ts';

export function declare(command: Command): void {
  command.addOption(new Option('--store <url>', 'the Couchbase bucket').env('VARVE_STORE').makeOptionMandatory());
  addExamples(command, ['varve publish-view --store couchbase://localhost/varve']).action(async () => {
    const address = parseAddress(command.opts<{ store: string }>().store);
    await (await import('../store/couchbase-design.ts')).publishDesign(address, DESIGN_NAME, DESIGN_VIEWS);
    console.log(`Published _design/${DESIGN_NAME} to ${address.label}.`);
  });
}

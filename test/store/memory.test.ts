import { MemoryStore } from '../support/memory-store.ts';
import { storeContract } from './contract.ts';

describe('the memory store of the tests', () => {
  const store = new MemoryStore();
  storeContract(async () => store);
});

import { describeCases } from '../support/influxql/cases.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('InfluxQL cases', () => {
  let service: TestService;
  before(async () => void (service = await startTestService()));
  after(() => service.stop());

  describeCases('shared', () => service.url);
  describeCases('own', () => service.url);
});

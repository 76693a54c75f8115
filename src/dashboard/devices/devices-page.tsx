import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { linkTo } from '../address.ts';
import { api } from '../api/request.ts';
import type { Database, Device } from '../api/types.ts';
import { TextField } from '../ui/controls.tsx';
import { Loaded } from '../ui/feedback.tsx';
import { Icon } from '../ui/icon.tsx';
import { Empty, PageHead } from '../ui/layout.tsx';
import { type Column, columnsOf, Table } from '../ui/table.tsx';
import { useLoad } from '../use-load.ts';
import { DeviceEditor } from './device-editor.tsx';

const nameOf = ({ tag, value }: Device): string => `${tag}=${value}`;

function DeviceList(props: { db: string; devices: readonly Device[]; onEdit: (device: Device) => void }): VNode {
  const { db, devices, onEdit } = props;
  const [search, setSearch] = useState('');
  const found = devices.filter((device) =>
    [nameOf(device), ...Object.values(device.attributes)].join(' ').toLowerCase().includes(search.toLowerCase()),
  );
  const columns: Column<Device>[] = [
    {
      title: 'Device',
      cell: (device) => <a href={linkTo('explore', { db, search: device.value })}>{nameOf(device)}</a>,
    },
    ...columnsOf(found, ({ attributes }) => attributes),
    {
      title: '',
      isNumber: true,
      cell: (device) => (
        <button class="quiet" aria-label={`Edit ${nameOf(device)}`} onClick={() => onEdit(device)}>
          Edit
        </button>
      ),
    },
  ];
  return (
    <div class="card stack devices">
      <TextField label="Search devices" type="search" value={search} onChange={setSearch} />
      {found.length > 0 ? <Table label="Devices" columns={columns} rows={found} /> : <p class="muted">None matches.</p>}
    </div>
  );
}

export function DevicesPage({ db: { name: db } }: { db: Database }): VNode {
  const list = useLoad((signal) => api<{ devices: Device[] }>('GET', 'devices', { query: { db }, signal }), []);
  const [editing, setEditing] = useState<{ device?: Device }>();
  const close = (): void => setEditing(undefined);
  return (
    <div class="page stack">
      <PageHead
        title="Devices"
        text="Attributes work like tags in searches and queries, for all of a device's history."
      >
        <button class="primary" onClick={() => setEditing({})}>
          <Icon name="plus" /> New device
        </button>
      </PageHead>
      <Loaded from={list}>
        {({ devices }) => (
          <>
            {devices.length > 0 ? (
              <DeviceList db={db} devices={devices} onEdit={(device) => setEditing({ device })} />
            ) : (
              <Empty title="No device is described yet">
                <p>Give a sensor a name, a place or a model without touching its readings.</p>
              </Empty>
            )}
            {editing && (
              <DeviceEditor {...{ db, devices, ...editing }} onClose={close} onDone={() => (close(), list.reload())} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { allPages, api, workflowQuery } from "@/api";
import { Dialog, Loaded, Time } from "@/ui";
import { Losses } from "./ImportReport";

export function LossesDialog({ id, name, onClose }: { id: string; name: string; onClose: () => void }) {
  const canvas = useQuery(workflowQuery(id)).data?.canvas;
  const imports = useQuery({
    queryKey: ["imports", id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/imports", {
          params: { path: { workflow_id: id }, query: { cursor } },
        }),
      ),
    gcTime: 0,
  });
  return (
    <Dialog wide title={`Import losses of ${name}`} onClose={onClose}>
      <Loaded query={imports}>
        {(all) =>
          all.length ? (
            all.map(({ version, format, created_at, created_by, losses }) => (
              <section key={version} className="card stack tight">
                <h3>Version {version}</h3>
                <p className="muted small">
                  {format} · {created_by} · <Time value={created_at} />
                </p>
                {losses.length ? <Losses losses={losses} canvas={canvas ?? {}} /> : <p>Nothing lost</p>}
              </section>
            ))
          ) : (
            <p className="muted">No import of it is on record.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

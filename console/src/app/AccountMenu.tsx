import { BookOpen, CircleUserRound, KeyRound, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { useIdentity } from "@/api";
import { signOut } from "@/api/session";
import { PasswordDialog } from "@/signin/PasswordDialog";
import {
  Button,
  Menu,
  MenuChoice,
  MenuItem,
  MenuLabel,
  MenuSeparator,
  setTheme,
  toast,
  useTheme,
} from "@/ui";

export function AccountMenu() {
  const { user, role } = useIdentity();
  const [isChanging, setIsChanging] = useState(false);
  const trigger = (
    <Button variant="ghost" icon={CircleUserRound} aria-label={`Account: ${user}`}>
      <span className="account-name truncate not-on-phone">{user}</span>
    </Button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        <MenuLabel>
          Signed in as {user}, with the role {role}
        </MenuLabel>
        <MenuSeparator />
        <MenuChoice
          label="Theme"
          value={useTheme()}
          onChange={setTheme}
          options={[
            { value: "system", label: "System theme", icon: Monitor },
            { value: "light", label: "Light", icon: Sun },
            { value: "dark", label: "Dark", icon: Moon },
          ]}
        />
        <MenuSeparator />
        <MenuItem icon={BookOpen} onSelect={() => open("/manual/", "_blank", "noopener")}>
          Manual
        </MenuItem>
        <MenuItem icon={BookOpen} onSelect={() => open("/docs", "_blank", "noopener")}>
          API reference
        </MenuItem>
        {!user.startsWith("key:") && (
          <MenuItem icon={KeyRound} onSelect={() => setIsChanging(true)}>
            Change password…
          </MenuItem>
        )}
        <MenuItem icon={LogOut} onSelect={() => signOut().catch(toast.error)}>
          Sign out
        </MenuItem>
      </Menu>
      {isChanging && <PasswordDialog onClose={() => setIsChanging(false)} />}
    </>
  );
}

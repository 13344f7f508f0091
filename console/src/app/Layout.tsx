import "./app.css";
import { Globe, Inbox, LibraryBig, MessageCircleQuestion, Settings, Sparkles } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link, NavLink, Outlet, useLocation } from "react-router";
import { useCan } from "@/api";
import { InboxCount } from "@/runs/InboxCount";
import { SignedIn } from "@/signin/SignedIn";
import { AccountMenu } from "./AccountMenu";
import logo from "./logo.svg";

export function Layout() {
  const content = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  useEffect(() => {
    // The link that led here is gone, so a keyboard or a screen reader would start from the top again.
    if (document.activeElement === document.body) content.current?.focus();
  }, [pathname]);

  return (
    <SignedIn>
      <div className="app">
        <a className="skip-link" href="#content">
          Skip to the content
        </a>
        <TopBar />
        <main ref={content} id="content" className="fill" tabIndex={-1}>
          <Outlet />
        </main>
      </div>
    </SignedIn>
  );
}

function TopBar() {
  const links = [
    { to: "/", label: "Library", icon: LibraryBig },
    { to: "/ask", label: "Ask", icon: MessageCircleQuestion },
    { to: "/assistant", label: "Assistant", icon: Sparkles },
    { to: "/inbox", label: "Inbox", icon: Inbox },
    { to: "/apis", label: "APIs", icon: Globe },
    ...(useCan("admin") ? [{ to: "/admin", label: "Admin", icon: Settings }] : []),
  ];
  return (
    <header className="top-bar">
      <Link to="/" className="brand" aria-label="Edgewise">
        <img src={logo} alt="" width={24} height={24} />
        <span className="not-on-phone">Edgewise</span>
      </Link>
      <nav aria-label="Main" className="row grow">
        {links.map((link) => (
          <NavLink key={link.to} to={link.to}>
            <link.icon />
            <span>{link.label}</span>
            {link.to === "/inbox" && <InboxCount />}
          </NavLink>
        ))}
      </nav>
      <AccountMenu />
    </header>
  );
}

import { Component, type ReactNode } from "react";

/** A draft's setting can be any JSON at all. One that its control cannot show gets the `fallback`. */
export class Repairable extends Component<
  { fallback: ReactNode; children: ReactNode },
  { hasFailed: boolean }
> {
  state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  render() {
    return this.state.hasFailed ? this.props.fallback : this.props.children;
  }
}

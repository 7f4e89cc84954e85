declare module '*.wasm' {
  /** Where the bundler has put the file. */
  const address: string;
  export default address;
}

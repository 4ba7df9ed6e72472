// Drives the compiled pith with Pi's own RpcClient.
//
//   PITH_PEERS=FOLDER bun test ./test/checks/pi-rpc-client.ts     FOLDER has @earendil-works/pi-coding-agent installed

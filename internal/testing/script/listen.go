package script

import (
	"fmt"
	"log"
	"net"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"mend/internal/testing/testenv"
)

func freeAddr(ts *testscript.TestScript) string {
	addr, err := testenv.FreeAddr()
	ts.Check(err)
	return addr
}

func portOf(ts *testscript.TestScript, addr string) string {
	_, port, err := net.SplitHostPort(addr)
	ts.Check(err)
	return port
}

func cmdFreePort(ts *testscript.TestScript, variables []string) {
	for _, variable := range variables {
		ts.Setenv(variable, portOf(ts, freeAddr(ts)))
	}
}

// Listen is the main function of the program "listen".
func Listen() {
	fmt.Println("listening at", os.Args[1])
	listener, err := net.Listen("tcp", os.Args[1])
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			err = conn.Close()
		}
	}
	log.Fatal(err)
}

func cmdSilently(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", args[0])
	ts.Check(err)
	defer listener.Close()
	ts.Check(ts.Exec(args[1], args[2:]...))
}

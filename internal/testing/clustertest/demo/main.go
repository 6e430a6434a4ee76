// Demo starts three nodes behind HAProxy, in a scratch directory, and runs docs/demo.sh on them. Run it with make cluster.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

func main() {
	program := flag.String("mend", "bin/mend", "the program to run")
	stay := flag.Bool("stay", false, "keep the cluster running after the demo, until Ctrl+C")
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := clustertest.Run(ctx, func(t testing.TB) {
		mend := testenv.Must(filepath.Abs(*program))(t)
		cluster := demonstrate(t, mend)
		if *stay {
			fmt.Printf("\n# The cluster runs until you press Ctrl+C. To use it from another terminal:\n\nexport %s\n%s web\n",
				strings.Join(cluster.LoginEnv(cluster.SSH), " "), mend)
			<-ctx.Done()
		}
	})
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func demonstrate(t testing.TB, mend string) *clustertest.Cluster {
	fmt.Println("# Start PostgreSQL, MinIO, three nodes and HAProxy, all on 127.0.0.1.")
	cluster := clustertest.Start(t, mend, 3)
	fmt.Printf("\n%-8s ssh %s  http://%s\n", "HAProxy", cluster.SSH, cluster.HTTP)
	for _, node := range cluster.Nodes {
		fmt.Printf("%-8s ssh %s  http://%s\n", node.Name, node.SSH, node.HTTP)
	}
	demo := exec.Command("sh", "docs/demo.sh", mend)
	demo.Args = append(demo.Args, cluster.LoginEnv(cluster.SSH)...)
	demo.Stdout, demo.Stderr = os.Stdout, os.Stderr
	testenv.Check(t, demo.Run())

	fmt.Println("\n# Kill every node and delete its disk. One that starts again has everything, from the database and the bucket.")
	for _, node := range cluster.Nodes {
		testenv.Check(t, node.Wipe())
	}
	first := cluster.Nodes[0]
	testenv.Check(t, first.Start())
	show(t, first.Command("folder", "cat", "spec", "refunds.md"))
	show(t, first.AtHost("admin", "check"))
	for _, node := range cluster.Nodes[1:] {
		testenv.Check(t, node.Start())
	}
	return cluster
}

func show(t testing.TB, cmd *exec.Cmd) {
	fmt.Printf("\n$ mend %s\n", strings.Join(cmd.Args[1:], " "))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	testenv.Check(t, cmd.Run())
}

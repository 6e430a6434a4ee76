package main

type itemCmd struct{}

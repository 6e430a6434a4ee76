package main

type sessionCmd struct{}

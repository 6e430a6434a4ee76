package main

type dotfilesCmd struct{}
